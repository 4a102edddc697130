"""Further questions to held-out scores. None of them fits a model. See docs/questions.md."""
