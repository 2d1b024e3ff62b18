import pytest


@pytest.fixture(autouse=True)
def no_survey_of_the_machine(monkeypatch):
    """It takes lm-eval seconds after each evaluation."""
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
