"""Whether the words for an oxygen device or a ventilator's mode say that a machine breathes for the patient."""

import polars as pl

_OFF = r"stand.?by|extubat|^(off|suspended)$|\boff (the )?(vent|bi.?pap|cpap)"
_MACHINE = (
    r"\bvent(ilat\w*)?\b|bi?.?pap|cpap|endotracheal|^intubated$"
    r"|\b(ett|ni(pp)?v|s?imv|cmv|mmv|apv|asv|pcv|psv|prvc|aprv|duopap|spont)\b"
)
# A tracheostomy tube alone says neither, and nor does "Other".
_UNAIDED = (
    r"can+ula|mask|tent|aerosol|\bneb|re.?breather|collar|\bt\W*piece|oxy|oxim|vapo|\bhi(gh)?\W*flo|\bhood"
    r"|\b(none|air|r\W?a|n\W?c|hfnc|nrbm?|nrm)\b"
)


def is_ventilated(device: pl.Expr) -> pl.Expr:
    """1, 0, or null where the words do not say."""
    words = device.str.strip_chars().str.to_lowercase()
    return (
        pl.when(words.str.contains(_OFF))
        .then(0.0)
        .when(words.str.contains(_MACHINE))
        .then(1.0)
        .when(words.str.contains(_UNAIDED))
        .then(0.0)
    )


def with_ventilation(rows: pl.DataFrame, text: str, names_device: pl.Expr) -> pl.DataFrame:
    """Rows of `ventilation` take their value from their words. Where these do not say, a setting stays as it is."""
    places = rows.select((pl.col("variable") == "ventilation").arg_true()).to_series()
    words = rows[text].gather(places).unique()
    said = pl.col(text).replace_strict(words, pl.select(is_ventilated(pl.lit(words))).to_series(), default=None)
    values = rows[places].select(pl.when(names_device).then(said).otherwise(said.fill_null(pl.col("value"))))
    return rows.with_columns(rows["value"].clone().scatter(places, values.to_series()))
