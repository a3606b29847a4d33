"""Networks and anomaly detectors, each beside its library called directly with the same settings."""

import simulated
import torch
from harness import Case
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import tidyimb as ti

EPOCHS, BATCH_SIZE = 20, 1024


def ranks_alike(frame, y, their_scores):
    def agree(ours, theirs):
        our_scores = ours.predict(frame, "prob")[".pred_1"]
        return abs(roc_auc_score(y, our_scores) - roc_auc_score(y, their_scores(theirs))) < 0.05

    return agree


def standardised(x):
    return torch.tensor((x - x.mean(axis=0)) / x.std(axis=0), dtype=torch.float32)


def torch_network(x, targets, hidden_units, loss, decay):
    torch.manual_seed(1)
    torch.set_num_threads(1)  # as tidyimb does
    network = torch.nn.Sequential(
        torch.nn.Linear(x.shape[1], hidden_units),
        torch.nn.Tanh(),
        torch.nn.Linear(hidden_units, targets.shape[1]),
    )
    optimizer = torch.optim.Adam(network.parameters(), lr=0.03, weight_decay=decay)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x)).split(BATCH_SIZE):
            optimizer.zero_grad()
            loss(network(x[batch]), targets[batch]).backward()
            optimizer.step()
        schedule.step()
    return network.requires_grad_(False)


def mlp(rows, columns):
    frame, x, y = simulated.numeric(rows, columns)
    spec = ti.mlp(epochs=EPOCHS, seed=1).set_engine("nnet", validation=0, batch_size=BATCH_SIZE)

    def peer():
        targets = torch.tensor(y[:, None], dtype=torch.float32)
        return torch_network(standardised(x), targets, 16, torch.nn.BCEWithLogitsLoss(), 1 / rows)

    return Case(
        f"Neural network, {rows:,} × {columns}",
        lambda: spec.fit("y ~ .", frame),
        {"torch": peer},
        ranks_alike(frame, y, lambda network: network(standardised(x))[:, 0]),
    )


def aann(rows, columns):
    frame, x, y = simulated.numeric(rows, columns)
    spec = ti.aann(hidden_units=2, epochs=EPOCHS, seed=1).set_engine("torch", batch_size=BATCH_SIZE)

    def peer():
        normal = standardised(x[y == 0])
        return torch_network(normal, normal, 2, torch.nn.MSELoss(), 0.01 / columns)

    return Case(
        f"Auto-associative network, {rows:,} × {columns}",
        lambda: spec.fit("y ~ .", frame),
        {"torch": peer},
        ranks_alike(frame, y, lambda network: (network(standardised(x)) - standardised(x)).norm(dim=1)),
    )


def isolation_forest(rows, columns):
    frame, x, y = simulated.numeric(rows, columns)
    return Case(
        f"Isolation forest, {rows:,} × {columns}",
        lambda: ti.isolation_forest(seed=1).fit("y ~ .", frame),
        {
            "scikit-learn": lambda: IsolationForest(contamination=0.05, n_jobs=-1, random_state=1).fit(
                x[y == 0]
            )
        },
        ranks_alike(frame, y, lambda forest: -forest.score_samples(x)),
    )


def cases(options):
    yield mlp(40_000, 20)
    yield aann(40_000, 20)
    yield isolation_forest(20_000, 20)
    yield isolation_forest(200_000, 20)
