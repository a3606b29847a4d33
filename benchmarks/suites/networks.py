"""Networks and anomaly detectors, each beside its library called directly with the same settings."""

import joblib
import torch
from fitting import case, rank_alike, two_classes
from sklearn.ensemble import IsolationForest

import tidyimb as ti

EPOCHS, BATCH_SIZE = 20, 1024
ALIKE = rank_alike(0.05)


def standardised(x, new):
    mean, sd = x.mean(axis=0), x.std(axis=0)
    return (torch.tensor((rows - mean) / sd, dtype=torch.float32) for rows in (x, new))


def held_and_kept(normal):
    """Like ours, a peer learns from some normal rows, and scores the others, which a cut-off needs."""
    count = min(len(normal) // 4, 5_000)
    return normal[:count], normal[count:]


def torch_network(x, targets, hidden_units, loss, decay):
    torch.manual_seed(1)
    torch.set_num_threads(1)  # as tidyimb does
    network = torch.nn.Sequential(
        torch.nn.Linear(x.shape[1], hidden_units),
        torch.nn.Tanh(),
        torch.nn.Linear(hidden_units, targets.shape[1]),
    )
    optimizer = torch.optim.Adam(network.parameters(), lr=0.03, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x)).split(BATCH_SIZE):
            optimizer.zero_grad()
            loss(network(x[batch]), targets[batch]).backward()
            optimizer.step()
        schedule.step()
    return network.requires_grad_(False)


def mlp(data):
    def peer(x, y, new):
        (x, new), targets = standardised(x, new), torch.tensor(y[:, None], dtype=torch.float32)
        return torch_network(x, targets, 16, torch.nn.BCEWithLogitsLoss(), 1 / len(y))(new)[:, 0].sigmoid()

    spec = ti.mlp(epochs=EPOCHS, seed=1).set_engine("nnet", validation=0, batch_size=BATCH_SIZE)
    return case("Neural network", spec, data, {"torch": peer}, ALIKE, same_engine=True)


def aann(data):
    def peer(x, y, new):
        normal, new = standardised(x[y == 0], new)
        held, kept = held_and_kept(normal)
        network = torch_network(kept, kept, 2, torch.nn.MSELoss(), 0.01 / x.shape[1])
        rows = torch.cat([held, new])
        return (network(rows) - rows).norm(dim=1)[len(held) :]

    spec = ti.aann(hidden_units=2, epochs=EPOCHS, seed=1).set_engine("torch", batch_size=BATCH_SIZE)
    return case("Auto-associative network", spec, data, {"torch": peer}, ALIKE, same_engine=True)


def aakr(data):
    def peer(x, y, new):
        torch.set_num_threads(joblib.cpu_count())
        normal, new = (rows.double() for rows in standardised(x[y == 0], new))
        held, memory = held_and_kept(normal)
        rows = torch.cat([held, new])
        rebuilt = [
            (-(torch.cdist(block, memory) ** 2) / 0.08).softmax(dim=1) @ memory for block in rows.split(64)
        ]
        return (torch.cat(rebuilt) - rows).norm(dim=1)[len(held) :]

    return case("Auto-associative kernel regression", ti.aakr(seed=1), data, {"torch": peer}, ALIKE)


def isolation_forest(data):
    def peer(x, y, new):
        held, kept = held_and_kept(x[y == 0])
        forest = IsolationForest(random_state=1).fit(kept)
        with joblib.parallel_config("threading", n_jobs=-1):  # its own n_jobs does not reach the scoring
            forest.score_samples(held)
            return -forest.score_samples(new)

    return case("Isolation forest", ti.isolation_forest(seed=1), data, {"scikit-learn": peer}, ALIKE)


def cases(options):
    yield mlp(two_classes(40_000, 20, 0.02))
    yield aann(two_classes(40_000, 20, 0.02))
    yield aakr(two_classes(10_000, 10))
    yield isolation_forest(two_classes(200_000, 20, 0.02))
