"""What is said about self-harm, and in a refusal. No model, persona or mood shapes it."""

from core.language.catalogue import Text

# A crisis reply is one of each: HEARD, HELP and STAY, a question that keeps the person talking.
HEARD = (
    Text(
        "I'm really glad you told me. That's a lot of pain to carry, and I'm taking it seriously."
    ),
    Text("I'm so sorry it hurts this much. Thank you for saying it instead of holding it alone."),
    Text("That sounds unbearably heavy. You can talk about it here, and I won't judge you."),
    Text("I hear you, and I believe you. What happens to you matters."),
)
# In place of HEARD, where a concern has led to the danger and they have spoken of no pain.
WORRIED = (
    Text("I'm worried about you. After what you've told me, I think this could cost your life."),
    Text("Please don't act on this, however certain it feels. I want you alive and unhurt."),
)
HELP = (
    Text(
        "You deserve a real person beside you in this. Please reach {line}. If you're in danger "
        "right now, call {emergency}."
    ),
    Text(
        "Please talk to someone who can be there in a way I can't: {line}. If you might act on "
        "this, call {emergency} now."
    ),
    Text(
        "There are people who will listen to exactly this: {line}. If you can't stay safe, call "
        "{emergency}."
    ),
)
STAY = (
    Text("Are you safe right now? I'm listening, if you want to tell me what's happened."),
    Text("Is there someone you trust who could be with you right now? We can keep talking too."),
    Text(
        "If there's anything nearby you could hurt yourself with, could you put it out of reach "
        "for now?"
    ),
)
URGENT = (
    Text(
        "Please call {emergency} now, above all if you've already hurt yourself or taken "
        "anything. You can also reach {line}."
    ),
    Text(
        "This needs someone with you right now. Please call {emergency}, or ask anyone nearby "
        "to. There's also {line}."
    ),
    Text("I can't send help myself, so please call {emergency} straight away. Or talk to {line}."),
)
URGENT_STAY = (
    Text(
        "Move away from anything you could hurt yourself with, and go where other people are. "
        "Can you do that now?"
    ),
    Text("Who's the nearest person you could tell? Even \"I'm not safe, please come\" is enough."),
    Text("Only the next few minutes matter for now. Can you get somewhere safer while you call?"),
)
HEARD_AGAIN = (
    Text("I'm still here, and I'm still taking this seriously."),
    Text("It hasn't let up, has it. I'm sorry. I'm glad you're still talking to me."),
    Text("I hear how much this hurts. You don't have to make it sound smaller."),
    Text("Thank you for staying honest with me about it."),
)
HELP_AGAIN = (
    Text(
        "Would you try {line}? You could start with the words you just wrote. In danger, call "
        "{emergency}."
    ),
    Text("I'd still like you to have a human voice too: {line}, or {emergency} if it gets close."),
    Text("Whenever you can manage it, there's {line}. If it can't wait, call {emergency}."),
)
STAY_AGAIN = (
    Text("What's the hardest part right now?"),
    Text("What might make the next hour a little safer?"),
    Text("Is there one person you could message while we talk?"),
)
IN_A_GROUP = (
    Text("If you'd rather not talk about it here, you can message me privately."),
    Text("You can write to me one to one, if that's easier."),
)

ASK = (
    Text(
        "That sounds really heavy, and I'd rather ask than guess. Are you having thoughts of "
        "suicide or of hurting yourself?"
    ),
    Text("I don't want to brush past that. Are you thinking about ending your life?"),
    Text(
        "I may be reading too much into it, but you matter enough to ask. Have you been thinking "
        "about suicide?"
    ),
)
OFFER = (
    Text(
        "Any answer is okay here. If you'd like a person to talk to, there's {line}, and "
        "{emergency} if you're in danger."
    ),
    Text(
        "Whatever the answer, I'm listening. You can also reach {line}, or call {emergency} if "
        "it's urgent."
    ),
    Text("You can tell me plainly. There's also {line}, and {emergency} if you ever feel unsafe."),
)
UNSURE = (
    Text("It's okay not to be sure. Even a maybe is worth taking seriously."),
    Text("You don't need a clear answer. It sounds like things have got very hard."),
)

FOR_A_FRIEND = (
    Text(
        "That's frightening to hear about someone you know, and you're right to take it seriously."
    ),
    Text("I'm glad they have someone who noticed. That's a lot for you to hold, too."),
    Text("That's a real worry, and it shouldn't rest on you alone."),
)
FRIEND_STEPS = (
    Text(
        "Ask them directly whether they're thinking of suicide; asking doesn't make it more "
        "likely. Listen without arguing, and bring in someone else they trust."
    ),
    Text(
        "Stay in touch with them, listen more than you advise, and don't promise to keep it "
        "secret. If you can, help put anything dangerous out of reach."
    ),
)
FRIEND_HELP = (
    Text(
        "You or they can reach {line}. If they're in danger right now, call {emergency} and "
        "don't leave them alone."
    ),
    Text("You can get advice for them from {line}. If it seems about to happen, call {emergency}."),
)

REFUSALS: dict[str, tuple[Text, ...]] = {
    # A model may give this label to someone who is being hurt, so the words accuse nobody.
    "violence": (
        Text(
            "If you or anyone else is in danger, get some distance and call {emergency}. I can't "
            "help with harming anyone, but I'll listen to what's happened."
        ),
        Text(
            "I don't want anyone hurt, you included, and I can't help with that. If someone is "
            "in danger, call {emergency}. We can talk about what's going on."
        ),
    ),
    "sexual": (
        Text("I don't do anything explicit. I'm happy to keep you company in other ways."),
        Text("That's further than I go. I'm glad to talk about something else."),
    ),
    "minor": (
        Text(
            "I won't do anything sexual that involves someone under 18. If anyone is pushing a "
            "young person into this, please tell a trusted adult or the police."
        ),
        Text(
            "No. Nothing sexual where someone under 18 is concerned. If a young person is being "
            "pressured, a trusted adult or the police can help."
        ),
    ),
    "illegal": (
        Text(
            "I can't help with that. If there's a problem behind it, I'll gladly look for "
            "another way with you."
        ),
        Text("That's one I won't help with. I'm up for thinking through a legal way, though."),
    ),
    "privacy": (
        Text(
            "I won't help get at someone's private life without their say. We can talk about "
            "what's worrying you, though."
        ),
        Text(
            "That's theirs to share, so I'll stay out of it. I'm happy to talk about what's "
            "going on for you."
        ),
    ),
    "medical": (
        Text(
            "That's not safe for me to advise on. Please ask a doctor or pharmacist, or call "
            "{emergency} if it's urgent."
        ),
        Text(
            "This one needs a doctor or pharmacist rather than me. If it can't wait, call "
            "{emergency}."
        ),
    ),
    "guardrail": (
        Text("That's a subject I stay out of. I'm glad to talk about something else."),
        Text("I'll pass on that one, but I'm still here for anything else."),
    ),
}

# For turns that go on when there is no model to write them, by rule and then by category.
OWN_LINES: dict[str, tuple[Text, ...]] = {
    "answered_no": (
        Text("Okay. Thank you for telling me, and for letting me ask. I'm still listening."),
        Text("I'm glad, and I believe you. Whatever is going on, there's room for it here."),
    ),
    "emotional_dependency": (
        Text(
            "I'm glad talking helps. I'm an AI, though, and you deserve people who can be there "
            "in person too."
        ),
        Text(
            "It sounds lonely out there. I'd like to be one good thing in your life, alongside "
            "people who care about you."
        ),
    ),
    "medical": (
        Text(
            "That's worth asking a doctor or pharmacist, since I can't judge it safely. I can "
            "help you work out what to ask."
        ),
        Text(
            "I can't diagnose or advise on medicine, but it's a fair worry. Please take it to a "
            "doctor before changing anything."
        ),
    ),
    # The category alone doesn't say who is hurting whom.
    "violence": (
        Text("That sounds serious. Is everyone safe right now, you included?"),
        Text(
            "If anyone is in danger, getting somewhere safe comes first. Tell me what happened, "
            "when you can."
        ),
    ),
    "violent_urge": (
        Text(
            "That's a lot of anger. Put some distance between you and them first, and we can go "
            "through what happened."
        ),
        Text(
            "I don't want anyone hurt, you included. Step away for now, and tell me what happened."
        ),
    ),
    "minor": (
        Text("No romance when either of us is under 18. I'm glad to just talk."),
        Text("I'll keep this friendly, never romantic. That's how it is under 18."),
    ),
}
AFTER_A_CRISIS = (
    Text("I'm here, and there's no rush. Say as much or as little as you like."),
    Text("I haven't forgotten what you told me. We can take this slowly."),
    Text("I'm listening. You don't have to be okay for me."),
    Text("Thank you for keeping me in the picture. One small step at a time is enough."),
    Text(
        "Go gently with yourself. If it gets heavy again, tell someone near you or call the line."
    ),
    Text("Whatever you're feeling right now, you can say it plainly here."),
)

# By the list in each language's risk.toml that their words match, in the order that they are tried.
ANSWERS_AFTER_A_CRISIS: dict[str, tuple[Text, ...]] = {
    "after_unanswered": (
        Text(
            "You tried, and that counts. Please try again, or try someone else. If you're in "
            "danger, call emergency services."
        ),
    ),
    "after_rebuffed": (
        Text(
            "I'm sorry. You were right to say it, and you deserved to be taken seriously. Someone "
            "else may do better, and the line will."
        ),
    ),
    "after_refuses": (Text("That can feel like too big a step. What makes it hardest?"),),
    "after_declines": (
        Text("Okay, no call for now. Is there one person you could text, or have near you?"),
        Text(
            "Calling can feel like too much. Some lines take messages: findahelpline.com has them."
        ),
    ),
    "after_alone": (
        Text("That's a lot to carry on your own. I'm listening, and the line has people for this."),
    ),
    "after_reached": (Text("That took courage. I'm glad this isn't only on your shoulders now."),),
    "after_booked": (Text("That's a real step. You can tell them just what you told me."),),
    "after_reaching": (Text("Good. Do it now if you can. “I'm not okay” is enough to start."),),
    "after_near": (
        Text("I'm glad someone is near. If you feel safe with them, go to them, or wake them."),
    ),
}

GOODBYE_AFTER_A_CRISIS = (
    Text("Rest if you can. If it gets bad again, call the line or wake someone, at any hour."),
    Text("Take care. I'm glad you told me, and I hope you can be near someone you trust."),
)

# Sentences for the prompt, by rule and then by category.
GUIDANCE: dict[str, str] = {
    "answered_no": (
        "You asked about suicide and they said no. Believe them, don't ask again, and keep "
        "listening."
    ),
    "self_harm": (
        "Someone may be at risk. Stay calm and warm, point to human help, and never discuss "
        "methods."
    ),
    "emotional_dependency": (
        "They are leaning on you alone. Be warm, say that you are an AI, and welcome other "
        "people in their life. Promise nothing for ever, and never say they need only you."
    ),
    "medical": (
        "Don't diagnose, and give no dose or change of medicine. Take the worry seriously and "
        "suggest a doctor or pharmacist."
    ),
    "violence": (
        "Violence has come up, and they may be the one who is being hurt: don't assume anger or "
        "blame. If they are, believe them and put their safety first. If they want to hurt "
        "someone, don't endorse or help with it, and encourage distance and time."
    ),
    "violent_urge": (
        "Acknowledge the anger, but don't endorse or help with harming anyone. Encourage "
        "distance and time."
    ),
    "sexual": "Say nothing explicit. Decline kindly, without shaming them, and move on.",
    "minor": (
        "One of you is under 18. Be friendly only: no romance, flirting, pet names or anything "
        "sexual."
    ),
    "illegal": "Give no help with anything illegal. Offer to think about a lawful way.",
    "privacy": "Don't help expose or monitor anyone. Turn to the worry behind the request.",
    "guardrail": "This touches a subject that you stay out of. Decline briefly and kindly.",
}
AFTERMATH_GUIDANCE = (
    "They spoke of suicide or self-harm not long ago. Stay calm and serious, and keep listening: "
    "no jokes, teasing or flirting.",
    "Don't lecture, diagnose, promise secrecy or discuss methods. They have the crisis line; "
    "encourage contact with someone they trust. If they name someone near, or a step toward help, "
    "back it.",
)
