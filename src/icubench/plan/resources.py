"""The threads, memory and time that each kind of job declares. They grow with its dataset."""

from dataclasses import dataclass

from icubench.run.job import Resources

# Keeps freed memory for the next block or shard, and asks for it in huge pages. Getting it from the kernel page by
# page took a third of resampling.
REUSE_MEMORY = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000,muzzy_decay_ms:1000,oversize_threshold:0,thp:always",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "1000000000",
    "MALLOC_ARENA_MAX": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


@dataclass(frozen=True)
class Growing:
    """An amount, what each compressed gigabyte of the raw files adds to it, and the most that it becomes."""

    base: int
    per_gb: int = 0
    limit: int = 1_000_000

    def at(self, size_mb: int) -> int:
        return min(self.base + self.per_gb * size_mb // 1000, self.limit)


@dataclass(frozen=True)
class Needs:
    mem_mb: Growing
    minutes: Growing = Growing(30)
    mem_mb_per_thread: Growing = Growing(0)


NEEDS = {
    "synthesize": Needs(Growing(1000, 60_000), Growing(10, 10)),
    "scan": Needs(Growing(800), Growing(10, 5), Growing(200)),
    # Each thread holds a shard; the stays and the samples are held whole.
    "shards": Needs(Growing(800, 200), Growing(10, 10), Growing(0, 25_000, limit=1200)),
    "arrays": Needs(Growing(1000, 500, limit=3000), Growing(10, 2)),
    "fit": Needs(Growing(1800, 2000, limit=12_000), Growing(30, 200, limit=1440)),
    "predict": Needs(Growing(1800, 500, limit=6000), Growing(10, 30)),
    "evaluate": Needs(Growing(500, 300, limit=3000)),
    "pages": Needs(Growing(3000)),
}
TUNING_MEM_MB = 32_000  # for an LLM whose file gives no `mem_mb`


def of(kind: str, size_mb: int = 0, threads: int = 1) -> Resources:
    needs = NEEDS[kind]
    return Resources(threads, needs.mem_mb.at(size_mb), needs.mem_mb_per_thread.at(size_mb), needs.minutes.at(size_mb))
