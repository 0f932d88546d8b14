"""What a Dask worker runs: `serve`, once for each order.

Every command but the setup runs in isolation, as on the driver, so the tree stays as it arrived.
A worker writes no log and judges nothing.
"""

import asyncio
import os
import pickle
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from distributed import get_worker

from reverdict.checks.secrets import Masker
from reverdict.cluster.orders import Deliver, Elsewhere, NameSandbox, Order, Ran, RunTrial, build_id
from reverdict.cluster.worker.tree_cache import TreeCache
from reverdict.ecosystems import known
from reverdict.review.experiments.probes import StrictExecutor
from reverdict.review.trials.executor import LocalExecutor
from reverdict.sandbox.route import IsolationFailed
from reverdict.sandbox.strict import NoSandbox, find_strict

_GLANCE_S = 0.25
_BUILD = build_id()  # now, before an upgrade can replace the files under a running worker
_DEPOTS: dict[Path, TreeCache] = {}


def serve(build: str, order: bytes) -> bytes | str:
    """The pickled answer, or why there is none. Every release must keep this signature."""
    if build != _BUILD:
        return f"it has another build of Reverdict ({_BUILD}, not {build}); install the same one"
    worker = get_worker()
    folder = Path(worker.local_directory).resolve() / "reverdict"
    tree_cache = _DEPOTS.setdefault(folder, TreeCache(folder))
    task = worker.state.tasks[worker.get_current_task()]
    try:
        work = _while_wanted(pickle.loads(order), tree_cache, lambda: task.state != "cancelled")
        return pickle.dumps(asyncio.run(work))
    except Elsewhere as why:
        return str(why)
    except IsolationFailed as error:
        return f"it could not isolate the tree: {error}"


async def _while_wanted(
    order: Order, tree_cache: TreeCache, is_wanted: Callable[[], bool]
) -> object:
    """Dask cannot stop a thread, so it only marks the task of a driver that has gone."""
    work = asyncio.create_task(_obey(order, tree_cache))
    while not work.done():
        if not is_wanted():
            raise Elsewhere("the driver has gone")
        await asyncio.wait([work], timeout=_GLANCE_S)
    return work.result()


async def _obey(order: Order, tree_cache: TreeCache) -> object:
    env, masker = _environment(order), Masker(os.environ, order.key_names)
    if isinstance(order, RunTrial):
        with tree_cache.using(order.tree) as root:
            for kind in known().environments:
                env |= kind.activated(env, root)
            return masker.masked(await _run(order, root, env, masker))
    if isinstance(order, NameSandbox):
        sandbox = await asyncio.to_thread(find_strict)
        return sandbox if isinstance(sandbox, NoSandbox) else sandbox.name
    if isinstance(order, Deliver):
        await tree_cache.receive(order, env, masker)
    return tree_cache.holds(order.tree)


async def _run(order: RunTrial, root: Path, env: Mapping[str, str], masker: Masker) -> Ran:
    if order.sandbox == "for_models":
        with closing(StrictExecutor(root, env, masker)) as strict:
            return Ran(await strict.run(order.trial))
    executor = LocalExecutor(root, env, masker, sandbox=order.sandbox, keeps_warm=False)
    with closing(executor):
        return Ran(await executor.run(order.trial), executor.route)


def _environment(order: Order) -> dict[str, str]:
    """The worker's own. Dask fixes the hash seed, which would hide a test that depends on it."""
    dropped = (*order.key_names, "PYTHONHASHSEED")
    return {k: v for k, v in os.environ.items() if k not in dropped and not k.startswith("DASK_")}
