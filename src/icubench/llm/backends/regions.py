"""Vertex AI and Bedrock, whose address follows from a region."""

from typing import Any

from litellm.llms.bedrock.base_aws_llm import BaseAWSLLM
from litellm.llms.vertex_ai.common_utils import get_vertex_base_url

from icubench.config.llm import LlmSpec


def address(spec: LlmSpec) -> str | None:
    """Stated outright, since LiteLLM moves a model to another region where its own table says so."""
    if spec.endpoint or not spec.region:
        return spec.endpoint
    if spec.provider == "vertex_ai":
        return str(get_vertex_base_url(spec.region))
    return str(BaseAWSLLM().get_runtime_endpoint(None, None, spec.region)[0])


def options(spec: LlmSpec) -> dict[str, Any]:
    if spec.provider == "vertex_ai":
        return {"vertex_project": spec.project, "vertex_location": spec.region}
    if spec.provider == "bedrock":
        return {"aws_region_name": spec.region, "aws_bedrock_runtime_endpoint": address(spec)}
    return {}
