"""Filtered MRR and Hits@10 of the translation models on the test splits, with their defaults."""

from __future__ import annotations

from collections.abc import Iterator

from benches.harness import DATA, Row, measure, seconds

MRR_AND_HITS = {"wn18rr": (0.22, 0.51), "fb15k-237": (0.30, 0.48)}


def accuracy(method: str, dataset: str) -> dict[str, float]:
    import hine
    from hine.evaluate import rank_triples

    splits = ("train", "valid", "test")
    train, valid, test = (hine.read_graph(DATA / dataset / f"{split}.tsv.gz") for split in splits)
    model = getattr(hine, method)(threads=2)
    time = seconds(lambda: model.fit(train))
    return rank_triples(model, test, known=valid).summary() | {"seconds": time}


def rows() -> Iterator[Row]:
    transe = {dataset: measure(accuracy, "TransE", dataset) for dataset in MRR_AND_HITS}
    for dataset, (mrr, hits) in MRR_AND_HITS.items():
        found, name = transe[dataset], f"TransE on {dataset}"
        yield Row(f"{name}, MRR, {found['left_out']} left out", "", found["mrr"], "floor", mrr)
        yield Row(f"{name}, Hits@10", "", found["hits@10"], "floor", hits)
        yield Row(f"{name}, two threads", "s", found["seconds"], "limit", 300, lower_is_better=True)
    for method in "TransH", "TransR":
        found = measure(accuracy, method, "wn18rr")
        yield Row(f"{method} on wn18rr, Hits@10", "", found["hits@10"], "floor", 0.5)
    found, theirs = measure(accuracy, "PTransE", "fb15k-237"), transe["fb15k-237"]
    for name in "MRR", "Hits@10":
        key = name.lower()
        yield Row(f"PTransE on fb15k-237, {name}", "", found[key], "TransE", theirs[key])
