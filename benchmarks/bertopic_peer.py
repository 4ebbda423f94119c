"""Run BERTopic with its defaults on ready embeddings, for themes.py, in an environment of its own.

Usage: python benchmarks/bertopic_peer.py FOLDER

For each NAME.npz there, with `texts` and `embeddings`, it writes NAME.json.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from bertopic import BERTopic

for path in sorted(Path(sys.argv[1]).glob("*.npz")):
    given = np.load(path)
    model = BERTopic(language="multilingual")
    start, work = time.perf_counter(), time.process_time()
    topics, _ = model.fit_transform(given["texts"].tolist(), given["embeddings"])
    found = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - work}
    path.with_suffix(".json").write_text(json.dumps(found | {"topics": [*map(int, topics)]}))
