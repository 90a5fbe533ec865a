"""transformers on the CPU: requests join and leave one running batch, and shared prefixes are computed once."""

import asyncio
import json
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import jinja2
import llguidance
import llguidance.hf
import torch
import transformers

from icubench.config.llm import LlmSpec
from icubench.core.errors import InputError
from icubench.llm import weights
from icubench.llm.backends import packed_attention
from icubench.llm.backends.packed_attention import Sequence
from icubench.llm.client import Site
from icubench.llm.messages import Reply, Request, spellings
from icubench.llm.sent import TOP_LOGPROBS

KEPT_PREFIXES = 4
PROMPT_CHUNK = 256  # tokens of a prompt per pass: activations stay in the CPU's cache, and masks stay small
ATTENTION_LAYERS = {"full_attention", "sliding_attention"}


@dataclass
class _Row:
    request: Request
    future: "asyncio.Future[Reply]"
    prompt: list[int]
    sequence: Sequence
    feed: list[int]  # tokens that the model has yet to read
    grammar: Any
    random: torch.Generator
    written: list[int] = field(default_factory=list)
    seconds: float = 0.0
    reply: Reply | None = None


class CpuBackend:
    def __init__(self, name: str, spec: LlmSpec, site: Site) -> None:
        self.name = name
        self.spec = spec
        self.site = site
        self.tokens_read = 0  # prompt tokens that no stored prefix covered
        self._waiting: deque[tuple[Request, asyncio.Future[Reply]]] = deque()
        self._prefixes: deque[Sequence] = deque(maxlen=KEPT_PREFIXES)
        self._worker: asyncio.Task[None] | None = None
        self._vocabulary: Any = None

    async def start(self) -> None:
        torch.set_num_threads(self.site.threads)
        transformers.logging.disable_progress_bar()
        folder = await asyncio.to_thread(weights.fetch, self.name, self.spec)
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=getattr(torch, self.spec.dtype or "float32"),
                attn_implementation=packed_attention.NAME,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
            if missing := sorted(loaded["missing_keys"]):  # transformers fills them with random numbers
                raise ValueError(f"its weights lack {missing[0]}")
            self.model: Any = model.eval()
            config = self.model.config.get_text_config()
            probe = Sequence(1)
            packed_attention.advance(self.model, [(probe, [0])])
            kinds = set(getattr(config, "layer_types", None) or ())
            if len(probe.layers) != config.num_hidden_layers or kinds - ATTENTION_LAYERS:
                raise NotImplementedError("layers other than plain attention")
            if not self.tokenizer.chat_template:
                raise NotImplementedError("no chat template")
            self._context = self.spec.context_tokens or config.max_position_embeddings
        except Exception as error:  # each library that reads a damaged file has errors of its own
            raise InputError(
                f"config/models/{self.name}.yaml: the CPU back end cannot run {self.spec.weights} "
                f"({weights.first_line(error)}). Choose a chat model with safetensors weights, or serve it with vLLM."
            ) from None
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        self._width = config.vocab_size

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def complete(self, request: Request) -> Reply:
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        rows: list[_Row] = []
        while self._waiting or rows:
            try:
                # Prompts are read one after another, so that each can start from the one before.
                if self._waiting and all(len(row.sequence.tokens) >= len(row.prompt) for row in rows):
                    rows += self._admit(*self._waiting[0])
                    self._waiting.popleft()
                if rows:
                    self._step(rows)
            except Exception as error:
                for future in [row.future for row in rows] + [future for _, future in self._waiting]:
                    if not future.done():
                        future.set_exception(error)
                self._waiting.clear()
                return
            for row in rows:
                if row.reply and not row.future.done():
                    row.future.set_result(row.reply)
            rows = [row for row in rows if not row.future.done()]
            await asyncio.sleep(0)

    def _admit(self, request: Request, future: "asyncio.Future[Reply]") -> list[_Row]:
        try:
            text = self.tokenizer.apply_chat_template(request.messages, add_generation_prompt=True, tokenize=False)
        except jinja2.TemplateError as error:
            raise InputError(
                f"config/models/{self.name}.yaml: its chat template says '{error}'. Try 'system_role: false'."
            ) from None
        prompt = self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        capacity = len(prompt) + request.sampling["max_tokens"]
        if capacity > self._context:
            future.set_result(Reply("prompt_too_long", f"{capacity} tokens in a context of {self._context}", 0, 0))
            return []
        nearest = max(self._prefixes, key=lambda kept: kept.shared_length(prompt), default=Sequence(0))
        sequence = nearest.branch(nearest.shared_length(prompt[:-1]), capacity)
        self._prefixes.append(sequence)
        feed = prompt[len(sequence.tokens) :]
        self.tokens_read += len(feed)
        # Every request has the run's seed; mixing in the prompt keeps samples from sharing their random draws.
        random = torch.Generator().manual_seed(int(request.key({}, 0)[:15], 16))
        return [_Row(request, future, prompt, sequence, feed, self._grammar(request), random)]

    def _grammar(self, request: Request) -> Any:
        if not request.schema:
            return None
        if self._vocabulary is None:
            self._vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=self._width)
        layout: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = llguidance.LLMatcher.grammar_from_json_schema(json.dumps(request.schema), layout)
        return llguidance.LLMatcher(self._vocabulary, grammar)

    def _step(self, rows: list[_Row]) -> None:
        began = time.monotonic()
        feeds = [(row.sequence, row.feed[:PROMPT_CHUNK]) for row in rows]
        logits = packed_attention.advance(self.model, feeds)
        per_token = (time.monotonic() - began) / sum(len(tokens) for _, tokens in feeds)
        for row, (_, tokens), scores in zip(rows, feeds, logits, strict=True):
            row.seconds += per_token * len(tokens)
            row.feed = row.feed[len(tokens) :]
            if row.feed:
                continue
            if row.request.choices:
                logprobs = self._logprobs(scores, row.request.choices)
                row.reply = Reply("ok", "", len(row.prompt), 0, row.seconds, logprobs)
            elif status := self._write(row, scores):
                text = self.tokenizer.decode([token for token in row.written if token not in self._ends])
                status = status if text.strip() else "empty"
                row.reply = Reply(status, text, len(row.prompt), len(row.written), row.seconds)

    def _logprobs(self, scores: torch.Tensor, choices: tuple[str, ...]) -> dict[str, float]:
        logprobs = scores.log_softmax(0)
        encoded = [
            self.tokenizer.encode(each, add_special_tokens=False) for word in choices for each in spellings(word)
        ]
        tokens = {*logprobs.topk(TOP_LOGPROBS).indices.tolist(), *(ids[0] for ids in encoded if len(ids) == 1)}
        ranked = sorted(tokens, key=lambda token: float(logprobs[token]))
        return {self.tokenizer.decode([token]): float(logprobs[token]) for token in ranked}

    def _write(self, row: _Row, scores: torch.Tensor) -> str | None:
        """Choose the next token. Returns the reply's status once it has ended."""
        if row.grammar:
            allowed = torch.frombuffer(bytearray(row.grammar.compute_logit_bias()), dtype=torch.uint8)
            scores = scores.masked_fill(allowed[: len(scores)] == 0, -torch.inf)
        row.feed = [_sample(scores, row.request.sampling, row.random)]
        if row.grammar:
            row.grammar.consume_token(row.feed[0])
            forced = row.grammar.compute_ff_tokens()  # what the schema dictates is read in one pass, not sampled
            row.grammar.consume_tokens(forced)
            if row.grammar.is_error():
                raise RuntimeError(f"llguidance failed: {row.grammar.get_error()}")
            row.feed += forced
        row.written += row.feed
        limit = row.request.sampling["max_tokens"]
        if len(row.written) <= limit and (row.feed[0] in self._ends or (row.grammar and row.grammar.is_stopped())):
            return "ok"
        del row.written[limit:]
        return "truncated" if len(row.written) == limit else None


def _sample(scores: torch.Tensor, sampling: dict[str, Any], random: torch.Generator) -> int:
    temperature = sampling.get("temperature", 1.0)
    top_p = sampling.get("top_p", 1.0)
    if temperature == 0:
        return int(scores.argmax())
    chances = (scores / temperature).softmax(0)
    if top_p < 1:
        ranked, order = chances.sort(descending=True)
        chances[order[1:][ranked.cumsum(0)[:-1] >= top_p]] = 0
    return int(torch.multinomial(chances, 1, generator=random))


def create(name: str, spec: LlmSpec, site: Site) -> CpuBackend:
    return CpuBackend(name, spec, site)
