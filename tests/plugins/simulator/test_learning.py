import json

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.api import Frame
from rag_dialog.plugins.simulator.rl import DialogueEnv, train_policy
from tests.plugins.simulator.conftest import GOAL


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("settings", [{}, {"stack": True, "slot_error": 0.3, "slot_error_mode": 1}])
def test_the_environment_passes_gymnasiums_checker(settings):
    check_env(gymnasium.make("rag_dialog/Dialogue-v0", **settings).unwrapped)


@pytest.mark.parametrize(("defects", "rows"), [([], 2), (["zero-count"], 0)])
def test_an_observation_has_the_frames_the_turn_and_the_counts(cafe, defects, rows):
    env = DialogueEnv(cafe, defects=defects)
    env.reset(seed=0)
    seen, reward, *_ = env.step(env.actions.index(Frame("request", requests=("price",))))
    assert cafe.slots == ["chef", "count", "dish", "price", "size", "taskcomplete", "order"]
    user, agent, tracked, turn, any_rows, counts = np.split(seen, [25, 50, 57, 102, 110])
    assert (user[0], user[11 + 7 + 3], reward) == (1, 1, -1)
    assert [[*np.flatnonzero(each)] for each in (agent, tracked, turn)] == [
        [0, 21],
        [1, 2, 4],
        [0, 4],
    ]
    assert (
        counts * 100 == pytest.approx([rows, 0, 3, rows, 3, *[rows] * 3])
        and (any_rows == (counts > 0)).all()
    )


def test_a_trained_policy_beats_the_rule_agent_and_is_run_from_its_file(run, folder, tmp_path):
    goals = [GOAL, GOAL | {"request_slots": []}]
    policy, data = tmp_path / "策略", ("--data", folder(goals=goals), "--episodes", 200, "--json")
    code, out, _ = run("simulate", "train", *data, "--steps", 20_000, "--output", policy)
    trained = json.loads(out)
    assert code == 0 and len(trained.pop("curve")) == 20
    assert json.loads(run("simulate", "task", *data)[1])["success_rate"] < 0.6
    assert trained["success_rate"] > 0.9
    assert json.loads(run("simulate", "task", *data, "--agent", policy, "--seed", 1)[1]) == trained
    assert "trained on other slots" in run("simulate", "task", "--agent", policy)[2]
    policy.write_bytes(policy.read_bytes()[:999])
    assert "is not a policy" in run("simulate", "task", "--agent", policy)[2]


def test_training_repeats_from_its_seed(cafe):
    one, same, other = (train_policy(cafe, steps=640, seed=n).policy._arrays[0] for n in (1, 1, 2))
    assert np.array_equal(one, same) and not np.array_equal(one, other)
    with pytest.raises(UsageError, match="max_turn"):
        train_policy(cafe, max_turn=0)
