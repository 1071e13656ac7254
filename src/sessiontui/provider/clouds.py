"""Claude on Amazon Bedrock and Google's Vertex AI. The journal's plain model ids are changed on the way out."""

import os
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast, get_args

from sessiontui.journal.events import Model
from sessiontui.provider.connection import Client, Connection, Json, Request, client_options, without
from sessiontui.provider.errors import ApiError, TransientError, missing_extra
from sessiontui.provider.models import assumed_model, generation
from sessiontui.text import one_line

if TYPE_CHECKING:
    from anthropic import AsyncAnthropicBedrock, AsyncAnthropicVertex, AsyncStream  # noqa: F401

_DATED = re.compile(r"(.+)-(\d{8})")
_OLDEST_ON_BEDROCK = (4, 7)  # that the SDK's client serves
_AWS_LOGIN = "Run `aws configure` or `aws sso login`, or set AWS_BEARER_TOKEN_BEDROCK."
_GOOGLE_LOGIN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."


class _Cloud(Connection[Client]):
    """It has no Models API, so models are known by their names."""

    login_errors: tuple[type[Exception], ...]  # which the SDK lets through when it renews credentials
    how_to_log_in: str

    def cloud_id(self, model_id: str) -> str:
        raise NotImplementedError

    async def describe(self, model_id: str) -> Model | None:
        return assumed_model(model_id) if generation(model_id)[0] or model_id.startswith("arn:") else None

    async def model_ids(self) -> list[str]:
        return [name for name in _known_ids() if not _DATED.fullmatch(name)]

    async def check(self, model_id: str) -> None:
        try:
            await self._count_greeting(model_id)
        except ApiError as error:
            if error.status != 400:  # it took the credentials, but does not count for every model
                raise

    def _adapted(self, request: Request) -> Request:
        request = without(super()._adapted(request), "diagnostics") | {"model": self.cloud_id(request["model"])}
        # One token renews the cache just as well, and is valid everywhere.
        return request | {"max_tokens": 1} if request.get("max_tokens") == 0 else request

    def _payload(self, request: Request) -> dict[str, Any]:
        return {"body": request}  # the client moves the model from the body to the URL

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            with super()._translating_errors():
                yield
        except self.login_errors as error:
            raise _login_failed(error, self.how_to_log_in) from None


class Bedrock(_Cloud["AsyncAnthropicBedrock"]):
    lacks_tools = ("web_search", "web_fetch")
    how_to_log_in = _AWS_LOGIN

    def __init__(self) -> None:
        import anthropic

        try:
            import boto3  # type: ignore[import-untyped]
            from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
        except ImportError:
            raise missing_extra("Bedrock", "bedrock") from None
        self.login_errors = (BotoCoreError, ClientError)
        self.advice = {
            403: "Check your AWS credentials, and that the account may use this model in this region.",
            404: "Check the model's name (/model) and AWS_REGION.",
        }
        try:
            session = boto3.Session()
            if not (region := os.environ.get("AWS_REGION") or session.region_name):
                raise ApiError("Bedrock needs a region. Set AWS_REGION, or give your AWS profile one.")
            client = anthropic.AsyncAnthropicBedrock(aws_region=region, **client_options())
            if not (client.api_key or session.get_credentials()):
                raise ApiError(f"No AWS credentials found. {_AWS_LOGIN}")
        except self.login_errors as error:
            raise _login_failed(error, _AWS_LOGIN) from None
        super().__init__(client, "AWS_BEARER_TOKEN_BEDROCK" if client.api_key else "AWS credentials")

    def cloud_id(self, model_id: str) -> str:
        """The global inference profile, which has Anthropic's prices. Bedrock's own ids pass unchanged."""
        if not model_id.startswith("claude-"):
            return model_id
        if generation(model_id) < _OLDEST_ON_BEDROCK:
            raise ApiError(f"On Bedrock, the SDK serves Claude 4.7 and later, not {model_id}. /model chooses another.")
        return f"global.anthropic.{model_id}"

    async def model_ids(self) -> list[str]:
        return [name for name in await super().model_ids() if generation(name) >= _OLDEST_ON_BEDROCK]

    async def _read(self, stream: "AsyncStream[object]") -> AsyncGenerator[Json, None]:
        from botocore.eventstream import ParserError  # type: ignore[import-untyped]

        try:
            async for event in stream:  # with the client's own decoder, since the frames are binary
                yield cast(Json, event)
        except ParserError:
            raise TransientError("The reply arrived garbled.") from None


class Vertex(_Cloud["AsyncAnthropicVertex"]):
    lacks_tools = ("web_fetch",)
    how_to_log_in = _GOOGLE_LOGIN

    def __init__(self) -> None:
        import anthropic

        try:
            import google.auth
            from google.auth.exceptions import GoogleAuthError
        except ImportError:
            raise missing_extra("Vertex AI", "vertex") from None
        self.login_errors = (GoogleAuthError,)
        self.advice = {
            401: _GOOGLE_LOGIN,
            403: "Check that the project has Vertex AI and this model enabled.",
            404: "Check the model's name (/model), the project and CLOUD_ML_REGION.",
        }
        if not (region := os.environ.get("CLOUD_ML_REGION")):
            raise ApiError("Vertex AI needs a region. Set CLOUD_ML_REGION, for example to `global`.")
        try:
            credentials, their_project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
        except GoogleAuthError as error:
            raise _login_failed(error, _GOOGLE_LOGIN) from None
        if not (project := os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID") or their_project):
            raise ApiError("Vertex AI needs a project. Set ANTHROPIC_VERTEX_PROJECT_ID.")
        options: dict[str, Any] = client_options() | {
            "region": region,
            "project_id": project,
            "credentials": credentials,
        }
        super().__init__(anthropic.AsyncAnthropicVertex(**options), "Google credentials")

    def cloud_id(self, model_id: str) -> str:
        """Models up to 4.5 carry their date, after an @."""
        dates = {dated[1]: dated for name in _known_ids() if (dated := _DATED.fullmatch(name))}
        dated = _DATED.fullmatch(model_id) or dates.get(model_id)
        return f"{dated[1]}@{dated[2]}" if dated else model_id


def _known_ids() -> tuple[str, ...]:
    """The models that the SDK names, newest first."""
    from anthropic import types

    return get_args(get_args(types.Model)[0])


def _login_failed(error: Exception, advice: str) -> ApiError:
    reason = one_line(str(error.args[0] if error.args else error), 200).rstrip(".")
    return ApiError(f"Cannot get the cloud's credentials: {reason}. {advice}")
