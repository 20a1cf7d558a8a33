import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

attention = solutions("unit14_attention")
softmax = solutions("unit02_activations").softmax


def test_numbers_come_from_the_course():
    scene = rehearsal("unit14_attention").scene
    example = q, k, v = attention.EXAMPLE_Q, attention.EXAMPLE_K, attention.EXAMPLE_V
    scores = np.array([[0, 2, 1], [1, 1, 2], [2, 0, 1]])
    out, masked = attention.attention_forward(*example, True)
    dq, dk, dv = attention.attention_backward(np.array([[0], [0], [1.0]]), *example, True)
    queries, keys = np.random.default_rng(scene.seed).normal(size=(2, scene.keys, scene.width))
    sharp, soft = softmax(keys @ queries[0]), softmax(keys @ queries[0] / np.sqrt(scene.width))
    features = scene.features[0]
    collected = [[0, 0], [0, 0], [0, 0]], [[0, 0], [0, 0], [1, 2]], [[3, 4], [0, 0], [1, 2]]
    assert_numbers(
        scene,
        {"table": scene.embeddings, "tokens": [2, 0, 2], "embedded": [[5, 6], [1, 2], [5, 6]]},
        {"dembedded": scene.dembedded[0]},
        *({"dtable": each} for each in (*collected, [[3, 4], [0, 0], [6, 8]])),
        {"query": q[2], "keys": k, "score": scores[2], "weight": masked[2], "value": v},
        *({"random weights": each} for each in (sharp, soft)),
        *({"scores": scores, "weights": each} for each in (softmax(scores), masked)),
        # The last query starts with the root of D, so dk's first column is the scores' gradient.
        {"output": out[2], "dv": dv, "dscore": dk[:, 0], "dq": dq[2]},
        {"features": features, "merged": features},
        {"head 1": features[:, :2], "head 2": features[:, 2:]},
    )
    assert sharp.max() > 0.85 and soft.max() < 0.35, "the captions say that dividing softens"
    looks, _ = scene.trained(scene.steps[-1])
    assert looks[6:].argmax(axis=1).tolist() == [5, 4, 3, 2, 1, 0]
