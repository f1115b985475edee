"""First-aid questions and answers as a tree. It has no urgent routes: see README.md."""

from chattree_def import *

chattree = ChatTree()
node = chattree.create_node

start = node(
    "#start#",
    {
        "chattree_title": "First-aid questions",
        "system_role": "first-aid guide",
        "user_role": "somebody who is helping a hurt or ill person",
        "background_information": "Be brief and calm. Give steps in order. Do not diagnose.",
        "allow_transfer_human_agent": False,
        "static_reference_information": "first-aid",
        "response_scripts": [
            {
                "intent": "asks whether you are a real doctor",
                "response": "No, I am a bot that quotes a first-aid guide.",
            }
        ],
    },
)
greeting = node(
    "#inform_user#",
    {
        "inform_content": "I answer first-aid questions from a model-written guide that no "
        "clinician has reviewed. If a life may be in danger, call your emergency number first. "
        "What has happened?"
    },
)
questions = node(
    "#multi_turn_interact#",
    {
        "notify_not_found_reference_information": "I could not find that in my first-aid guide. "
        "If anyone is in danger, call your emergency number now."
    },
)

start >> greeting >> questions

if __name__ == "__main__":
    chattree.render(__file__)
