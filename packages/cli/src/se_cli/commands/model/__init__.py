"""`se model list`, `train`, `predict`, `prompt` and `profile`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from se_cli.commands.eval.prompting_flags import prices_in
from se_cli.commands.model.prompt import prompt
from se_cli.commands.terminal import (
    JsonFlag,
    print_json,
    print_table,
    progress,
    say,
    size_text,
    warn,
)
from se_cli.errors import StudyError
from se_cli.report.table import Table

app = typer.Typer(help="Train, run and profile one model.", no_args_is_help=True)

_Data = Annotated[Path, typer.Option(help="A dataset folder.")]
_Split = Annotated[str, typer.Option(help="The split of --data to use.")]
_Beam = Annotated[int, typer.Option(help="The beam's width, and how many candidates are kept.")]
_LengthPenalty = Annotated[
    float, typer.Option(help="Scores are divided by length to this power; 0 ranks by probability.")
]
_AtOnce = Annotated[int | None, typer.Option(help="Examples at once. Default: chosen for you.")]
_Trust = Annotated[
    bool, typer.Option("--trust-remote-code", help="Run Python code that comes with the model.")
]
_Device = Annotated[
    str, typer.Option(help="auto, cpu or cuda. With cuda, a GPU that cannot be used is an error.")
]
_Precision = Annotated[
    str | None, typer.Option(help="float32 or bfloat16. Default: as the model was trained.")
]
_ASKED = "concurrency key_variable extra cache prices budget dry_run"
_LOCAL = "device precision"
# The options of `predict` that each kind of system takes, of those that not all do.
_OPTIONS_OF = {
    "a trained model": f"beam length_penalty batch_size {_LOCAL}",
    "a chat model": f"{_ASKED} samples shots similar_shots temperature max_tokens seed template "
    "rerank retriever",
    "an embedding model": f"{_ASKED} batch_size query_prefix document_prefix max_characters",
    "an added system": "seed extra",
}


def _option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text)


def _refuse(context: typer.Context, options: Sequence[str], why: str) -> None:
    """An option that has no effect must not seem to have had one."""
    for name in options:
        origin = context.get_parameter_source(name)
        if origin is not None and origin.name == "COMMANDLINE":
            raise StudyError(f"--{name.replace('_', '-')} {why}.")


def _check_options(context: typer.Context, kind: str, endpoint: str | None) -> None:
    own = _OPTIONS_OF[kind].split()
    if "cache" in own and endpoint is None:
        _refuse(context, ["concurrency", "key_variable", "budget"], "needs --endpoint")
        own += _LOCAL.split() if kind == "a chat model" else ["device"]
    advice = {
        "a trained model": "is for a trained model"
        + ". A chat model takes --samples" * (kind == "a chat model"),
        "a chat model": "needs --endpoint or --chat, for a chat model",
        "an embedding model": "needs --embed",
    }
    for other, why in advice.items():
        _refuse(context, [name for name in _OPTIONS_OF[other].split() if name not in own], why)


def _download(size: int | None) -> str:
    return f"about {size_text(size)}" if size else "nothing" if size == 0 else "unknown"


@app.command("list")
def list_models(as_json: JsonFlag = False) -> None:
    """Show the models that have a short name. Nothing is downloaded."""
    import models_se

    models = [models_se.describe(name, offline=True) for name in models_se.short_names()]
    if as_json:
        print_json({"models": [asdict(model) for model in models]})
        return
    rows = [
        (m.name, m.architecture, m.checkpoint, _download(m.download_bytes), m.about) for m in models
    ]
    columns = ("Name", "Architecture", "Checkpoint", "To download", "What it is")
    note = "Any Hugging Face name or folder of one of these architectures works too."
    print_table(Table("models", "Models", columns, rows, [note]))


@app.command()
def train(
    model: Annotated[str, typer.Argument(help="A short name, a Hugging Face name or a folder.")],
    data: _Data,
    out: Annotated[Path, _option("The model's folder. The same command again resumes there.")],
    task: Annotated[str | None, _option("Default: the dataset's.")] = None,
    train_split: Annotated[str, _option("The split to train on.")] = "train",
    limit: Annotated[int | None, typer.Option(min=0, help="Train on the first N only.")] = None,
    learning_rate: Annotated[float | None, _option("Default: the model's usual one.")] = None,
    batch_size: Annotated[int, _option("Over all processes together.")] = 16,
    accumulation: Annotated[int, _option("Batches per update.")] = 1,
    epochs: int = 10,
    max_steps: Annotated[int | None, _option("End here even if epochs remain.")] = None,
    warmup: Annotated[float, _option("A share of the steps if below 1, else steps.")] = 0.1,
    patience: Annotated[int | None, _option("Stop after so many epochs with no gain.")] = None,
    clip: Annotated[float, _option("The gradient's largest norm; 0 for no limit.")] = 1.0,
    label_smoothing: float = 0.0,
    source_length: Annotated[int, _option("In tokens; longer inputs lose their end.")] = 256,
    target_length: Annotated[int, _option("In tokens.")] = 128,
    select_by: Annotated[str, _option("What picks the best epoch: loss, or a metric.")] = "loss",
    validation_size: Annotated[int, _option("Examples to validate on after each epoch.")] = 1000,
    seed: int = 0,
    pretrained: Annotated[bool, _option("Start from the checkpoint's weights.")] = True,
    tokenization: Annotated[str | None, _option("subword or word. Default: its own.")] = None,
    prefix_mode: Annotated[
        bool, _option("Let an encoder generate with no added decoder.", "--prefix-mode")
    ] = False,
    lora: Annotated[int, _option("Train only LoRA adapters of this rank.")] = 0,
    precision: Annotated[
        str, _option("float32, or bfloat16 for weights that do not train.")
    ] = "float32",
    gradient_checkpointing: Annotated[
        bool, _option("Take less memory and more time.", "--gradient-checkpointing")
    ] = False,
    device: _Device = "auto",
    start_from: Annotated[Path | None, _option("An earlier --out of the same model.")] = None,
    trust_remote_code: _Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a model. For several GPUs, put `torchrun --no-python` in front of the command."""
    import datasets_se
    import models_se
    from se_cli.commands.model import training
    from se_cli.pipeline.predictors import task_of
    from se_cli.pipeline.training import train_on_dataset

    # The library checks these words, and names the choices.
    words: dict[str, Any] = {"tokenization": tokenization, "precision": precision}
    spec = models_se.ModelSpec(
        model,
        pretrained=pretrained,
        lora=lora,
        trust_remote_code=trust_remote_code,
        prefix_mode=prefix_mode,
        **words,
    )
    if learning_rate is None:
        learning_rate = models_se.describe(model, offline=True).learning_rate
    settings = models_se.TrainSettings(
        learning_rate=learning_rate,
        batch_size=batch_size,
        accumulation=accumulation,
        epochs=epochs,
        max_steps=max_steps,
        warmup=warmup,
        patience=patience,
        clip=clip or None,
        source_length=source_length,
        target_length=target_length,
        seed=seed,
        validation_size=validation_size,
        label_smoothing=label_smoothing,
        gradient_checkpointing=gradient_checkpointing,
    )
    dataset = datasets_se.load(data)
    definition = task_of(task, dataset)
    training.announce(device)
    with progress() as report:
        result = train_on_dataset(
            definition,
            spec,
            settings,
            dataset,
            out,
            split=train_split,
            limit=limit,
            select=select_by,
            start_from=start_from,
            progress=report,
            notify=warn,
            device=device,
        )
    training.show(result, out, select_by, as_json=as_json)


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[
        str,
        typer.Argument(
            help="A trained model's folder, a system that a package adds, or the name of a chat "
            "or embedding model."
        ),
    ],
    source: Annotated[
        str | None,
        typer.Argument(help="A file with one function or query, or - for standard input."),
    ] = None,
    data: Annotated[Path | None, _option("A dataset to predict, or to search in.")] = None,
    split: _Split = "test",
    out: Annotated[Path | None, _option("The predictions file. A rerun goes on there.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Predict the first N only.")] = None,
    beam: _Beam = 10,
    length_penalty: _LengthPenalty = 1.0,
    batch_size: _AtOnce = None,
    device: _Device = "auto",
    precision: _Precision = None,
    top: Annotated[int, typer.Option(min=1, help="For SOURCE: candidates to show.")] = 1,
    line: Annotated[list[int] | None, _option("For SOURCE: a vulnerable line. Repeatable.")] = None,
    cwe: Annotated[str | None, _option("For SOURCE: the weakness, such as CWE-119.")] = None,
    language: Annotated[str | None, _option("Default: the data's.")] = None,
    trust_remote_code: _Trust = False,
    endpoint: Annotated[str | None, _option("Ask the model at this OpenAI-style API.")] = None,
    chat: Annotated[
        bool, _option("Prompt an instruction model on this machine.", "--chat")
    ] = False,
    embed: Annotated[
        bool, _option("Search with an embedding model, here or at --endpoint.", "--embed")
    ] = False,
    task: Annotated[str | None, _option("Chat: the task. Default: the dataset's.")] = None,
    samples: Annotated[int, _option("Chat: requests per example.")] = 1,
    shots: Annotated[int, _option("Chat: demonstrations from the train split.")] = 0,
    similar_shots: Annotated[
        bool, _option("Chat: take those most like the example.", "--similar-shots")
    ] = False,
    template: Annotated[Path | None, _option("Chat: a file with your own prompt.")] = None,
    rerank: Annotated[int, _option("Chat: search results to reorder.")] = 10,
    retriever: Annotated[
        str | None, _option("Chat: a local embedding model that finds them. Default: BM25.")
    ] = None,
    temperature: Annotated[float, _option("Chat: for sampling.")] = 1.0,
    max_tokens: Annotated[int, _option("Chat: the longest reply.")] = 2048,
    concurrency: Annotated[int, _option("Chat: requests at once.")] = 4,
    seed: Annotated[int, _option("Chat: seeds the requests and demonstrations.")] = 0,
    key_variable: Annotated[str | None, _option("Chat: the variable that holds the key.")] = None,
    extra: Annotated[
        str, _option("As a JSON object: more request fields, or a system's options.")
    ] = "{}",
    cache: Annotated[
        Path | None, _option("A folder for every reply. Default with --out: the run store's.")
    ] = None,
    query_prefix: Annotated[str | None, _option("Embedding: put before each query.")] = None,
    document_prefix: Annotated[str | None, _option("Embedding: put before each code.")] = None,
    max_characters: Annotated[int | None, _option("Embedding: cut longer texts.")] = None,
    prices: Annotated[str | None, _option("IN,OUT: for a million tokens of each kind.")] = None,
    budget: Annotated[float | None, _option("Stop before spending more, at those prices.")] = None,
    dry_run: Annotated[
        bool, _option("Forecast the requests and tokens. Ask nothing.", "--dry-run")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Predict a dataset's split into a file, or show the answer for one source file."""
    import datasets_se
    import models_se
    from se_cli.commands.model import predicting
    from se_cli.pipeline import predictors
    from se_cli.pipeline.asking import Question
    from se_cli.pipeline.systems.added import added_names
    from se_cli.pipeline.systems.prompted import read_template
    from se_cli.study.store import Store

    if source is None and (data is None or (out is None and not dry_run)):
        raise StudyError("Give a source file, - for standard input, or both --data and --out.")
    if source is not None and (out is not None or dry_run):
        flag = "--dry-run" if dry_run else "--out"
        raise StudyError(f"{flag} is for a whole dataset. Leave out either it or the source file.")
    if chat and embed:
        raise StudyError("Give either --chat or --embed.")
    is_chat = chat or (endpoint is not None and not embed)
    is_added = not (is_chat or embed) and model in added_names() and not Path(model).is_dir()
    kind = "a chat model" if is_chat else "an embedding model" if embed else "a trained model"
    _check_options(context, "an added system" if is_added else kind, endpoint)
    if source is None:
        _refuse(context, ("top", "line", "cwe"), "needs a source file")
    dataset = datasets_se.load(data) if data else None
    options = predicting.json_object("--extra", extra)
    if not shots:
        _refuse(context, ["similar_shots"], "needs --shots")
    if cache is None and source is None and (is_chat or embed):
        store = Store.default(warn)
        cache = store.replies
        if not dry_run:
            context.with_resource(store.in_use())
    tariff = models_se.Prices(**prices_in(prices)) if prices else None
    limit_on_cost = None if budget is None else models_se.SpendingLimit(budget)
    access: dict[str, Any] = {
        "concurrency": concurrency,
        "key_variable": key_variable,
        "extra": options,
        "device": device,
        "trust_remote_code": trust_remote_code and endpoint is None,
    }
    if is_added:
        predictor = predictors.added_predictor(model, options, dataset, task, language, seed)
    elif embed:
        embedding = models_se.EmbeddingSettings(
            endpoint,
            model,
            query_prefix=query_prefix,
            document_prefix=document_prefix,
            max_characters=max_characters,
            batch_size=32 if batch_size is None else batch_size,
            price=tariff.input if tariff else None,
            **access,
        )
        predictor = predictors.embedding_predictor(embedding, dataset, task, cache, limit_on_cost)
    elif not is_chat:
        decoding = models_se.DecodeSettings(
            beam, length_penalty=length_penalty, batch_size=batch_size
        )
        predictor = predictors.trained_predictor(
            Path(model),
            decoding,
            task,
            language,
            trust_remote_code=trust_remote_code,
            device=device,
            precision=precision,
        )
    else:
        sampling = models_se.ChatSettings(
            endpoint=endpoint,
            model=model,
            samples=samples,
            shots=shots,
            temperature=temperature,
            max_tokens=max_tokens,
            seed=seed,
            template=read_template(template) if template else None,
            similar_shots=similar_shots,
            rerank=rerank,
            retriever=predictors.local_retriever(retriever, device),
            prices=tariff,
            precision=precision or "float32",
            **access,
        )
        language = language or datasets_se.language_of(source or "")
        predictor = predictors.chat_predictor(
            sampling, dataset, task, language, cache, limit_on_cost
        )
    if source is not None:
        question = Question(source, line or (), cwe, top)
        predicting.show_answer(predictor, question, dataset, split, as_json=as_json)
        return
    assert dataset is not None
    if dry_run or out is None:
        predicting.show_forecast(predictor, dataset, split, limit, as_json=as_json)
    else:
        predicting.show_split(predictor, dataset, split, limit, out, as_json=as_json)


app.command()(prompt)


@app.command()
def profile(
    model: Annotated[Path, typer.Argument(help="A trained model's folder.")],
    data: _Data,
    split: _Split = "test",
    limit: Annotated[int, typer.Option(min=1, help="How many examples to time.")] = 100,
    beam: _Beam = 10,
    length_penalty: _LengthPenalty = 1.0,
    batch_size: _AtOnce = None,
    device: _Device = "auto",
    precision: _Precision = None,
    trust_remote_code: _Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure latency, throughput and peak memory, after a warm-up."""
    from itertools import islice

    import datasets_se
    import models_se
    from se_cli.pipeline.systems.fine_tuned import load

    settings = models_se.DecodeSettings(beam, length_penalty=length_penalty, batch_size=batch_size)
    examples = list(islice(datasets_se.load(data).read(split), limit))
    loaded = load(
        model, warn, trust_remote_code=trust_remote_code, device=device, precision=precision
    )
    found = models_se.profile(loaded, examples, settings)
    if as_json:
        print_json({**asdict(found), "model": loaded.record["model"]["name"], **asdict(settings)})
        return
    say(f"{loaded.record['model']['name']} on {found.device}, {found.examples} examples")
    say(f"Latency: {found.latency_seconds * 1000:,.1f} ms for one example alone (median)")
    say(f"Throughput: {found.examples_per_second:,.2f} examples a second in batches")
    say(f"Peak memory: {found.peak_memory_bytes / 1e6:,.0f} MB")
    if found.search:
        say(f"Beam search: {found.search}")
