"""The models, strategies and findings, for a reader who is no statistician."""

from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import BETTER, INCOMPLETE, MIXED, NO_GAIN, UNCLEAR, WORSE

MODELS = {
    "logistic": "logistic regression",
    "boosting": "boosting (boosted trees)",
    "forest": "a random forest",
}
STRATEGIES = {
    UNTREATED: "leaves the data as they are: this is the model alone, or untreated",
    "upsample": "repeats rows of the rarer classes",
    "downsample": "drops rows of the commoner classes",
    "smote": "makes up rows of the rarer classes, between real ones",
    "smote_enn": "makes up rows as smote does, then drops rows that their neighbours contradict",
    "adasyn": "makes up rows of the rarer classes where they are hardest to tell apart",
    "weights": "makes each row of a rarer class count for more",
}
FINDINGS = {
    BETTER: "beats the same model alone by more than chance",
    WORSE: "falls behind the same model alone by more than chance",
    MIXED: "is better by one score and worse by the other",
    NO_GAIN: "may change the scores a little, but the data rule out a gain that matters",
    UNCLEAR: "may or may not help: the data are too few to tell",
    INCOMPLETE: "was not compared, because some of its results are missing",
}
