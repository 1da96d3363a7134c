"""What Ou and Li report and claim, and the rule that judges a claim."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Headline:
    arm: str
    scored_on: str
    paper: float


@dataclass(frozen=True)
class Claim:
    """That the arm `better` beats the arm `worse`. `paper` has the paper's score for each."""

    title: str
    better: str
    worse: str
    scored_on: str
    paper: tuple[float, float] | None = None

    @property
    def gain(self) -> float | None:
        return self.paper[0] - self.paper[1] if self.paper else None

    def verdict(self, interval: tuple[float, float]) -> str:
        low, high = interval
        if low > 0:
            return "holds"
        return "does not hold" if high < (self.gain or 0) else "within noise"


HEADLINES = [
    Headline("haspeede2-paper", "tweets", 0.7717),
    Headline("haspeede2-paper", "news", 0.6922),
    Headline("ami-paper", "ami", 0.7313),
]
PAPER_CLAIMS = [
    Claim("2: the head beats the pooler", "hate-cnn", "hate-pooler", "validation", (0.798, 0.706)),
    Claim("3: two layers beat one", "hate-2-layers", "hate-1-layer", "validation", (0.734, 0.725)),
    Claim("3: three beat two", "hate-3-layers", "hate-2-layers", "validation", (0.749, 0.734)),
    Claim("3: four beat three", "hate-cnn", "hate-3-layers", "validation", (0.798, 0.749)),
    Claim("3: four beat one", "hate-cnn", "hate-1-layer", "validation", (0.798, 0.725)),
    Claim("5: capsules beat the CNN", "ami-capsule", "ami-cnn", "validation", (0.857, 0.786)),
    Claim("6: the pooler helps", "ami-capsule", "ami-capsule-no-pooler", "ami", (0.7313, 0.7014)),
]
DATA_CLAIMS = [
    Claim("Tweets beat Facebook comments", "hate-cnn", "hate-facebook", "tweets"),
    Claim("Adding Facebook comments helps", "hate-both", "hate-cnn", "tweets"),
    Claim("Adding Facebook comments helps", "hate-both", "hate-cnn", "news"),
]
STOCK_CLAIMS = [
    *(Claim("Capsules beat it", "ami-capsule", "ami-stock", s) for s in ("validation", "ami")),
    *(
        Claim("The CNN beats it", "hate-cnn", "hate-stock", s)
        for s in ("validation", "tweets", "news")
    ),
]
ADAPTER_CLAIMS = [
    replace(claim, better=f"{claim.better}-lora", worse=f"{claim.worse}-lora")
    for claim in STOCK_CLAIMS
]
