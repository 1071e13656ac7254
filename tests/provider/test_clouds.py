"""The SDK's Bedrock and Vertex clients against loopback stand-ins, with dummy credentials."""

import base64
import json
import struct
import sys
import zlib

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.provider.errors import ApiError, TooLongError, TransientError
from tests.provider.stub import GREETING, Answer, ask, reply_events, sse
from tests.support import configure

BEDROCK_MODEL = "/model/global.anthropic.claude-sonnet-5-6"
VERTEX_MODELS = "/v1/projects/a-project/locations/global/publishers/anthropic/models"


def frame(payload, **headers):
    """One message of AWS's event stream."""
    fields = {f":{name.replace('_', '-')}".encode(): value.encode() for name, value in headers.items()}
    head = b"".join(bytes([len(k)]) + k + b"\x07" + struct.pack(">H", len(v)) + v for k, v in fields.items())
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(head) + len(body) + 16, len(head))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))


def event_stream(events, failure=b""):
    chunks = ({"bytes": base64.b64encode(json.dumps(event).encode()).decode()} for event in events)
    frames = b"".join(frame(chunk, message_type="event", event_type="chunk") for chunk in chunks)
    return Answer(frames + failure, kind="application/vnd.amazon.eventstream")


@pytest.fixture
def bedrock(project, stub, monkeypatch):
    pytest.importorskip("boto3")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", stub.url)
    stub.routes[f"{BEDROCK_MODEL}/invoke-with-response-stream"] = event_stream(reply_events("Привет."))
    return stub


@pytest.fixture
def vertex(project, stub, monkeypatch):
    """A service account whose tokens come from the stand-in. Google's metadata server is never asked."""
    default = pytest.importorskip("google.auth._default")
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    monkeypatch.setattr(default, "_get_gce_credentials", lambda *_, **__: (None, None))
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "dummy@example.invalid", "private_key": key.decode()}
    (path := project.parent / "account.json").write_text(json.dumps(account | {"token_uri": f"{stub.url}/token"}))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(path))
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "a-project")
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{stub.url}/v1")
    stub.routes["/token"] = {"access_token": "dummy-token", "expires_in": 3600}
    stub.routes[f"{VERTEX_MODELS}/claude-sonnet-5-6:streamRawPredict"] = sse(reply_events("Привет."))
    return stub


@pytest.mark.parametrize(("cloud", "signature"), [("bedrock", "AWS4-HMAC-SHA256 "), ("vertex", "Bearer dummy-token")])
async def test_a_turn_is_signed_priced_and_holds_only_what_the_cloud_takes(request, cloud, signature, start, api):
    server = request.getfixturevalue(cloud)
    configure(f'provider = "{cloud}"')
    session = await start()
    await dispatch(session, "Hi")
    (call,) = [call for call in server.calls if call.path != "/token"]
    assert call.headers["authorization"].startswith(signature)
    assert "dummy-key-for-tests" not in str(call.headers) and not api.requests
    assert {"anthropic_version", "tools", "thinking"} <= call.body.keys()
    assert not {"model", "diagnostics"} & call.body.keys()
    assert session.conversation.window.items[-1].text == "Привет."
    assert session.conversation.state.cost == pytest.approx(1000 * 2e-6 + 100 * 10e-6)


async def test_bedrock_counts_keeps_warm_and_takes_its_own_ids(bedrock, provider_for):
    provider = provider_for(provider="bedrock")
    bedrock.routes[f"{BEDROCK_MODEL}/count-tokens"] = {"inputTokens": 9}
    assert await provider.count_tokens(GREETING) == 9

    regional = "eu.anthropic.claude-opus-5-6"
    bedrock.routes[f"/model/{regional}/invoke"] = {"stop_reason": "max_tokens", "usage": {"cache_read_input_tokens": 7}}
    tools = [{"name": "read"}, {"type": "web_search_20250305", "name": "web_search"}]
    assert (await ask(provider, model=regional, max_tokens=0, tools=tools)).usage.read == 7
    assert (bedrock.calls[-1].body["max_tokens"], bedrock.calls[-1].body["tools"]) == (1, tools[:1])

    assert (await provider.find("opus")).id.startswith("claude-opus-")
    with pytest.raises(ApiError, match=r"4\.7 and later"):
        await ask(provider, model="claude-haiku-4-5")


async def test_bedrocks_errors_are_sorted_like_anthropics(bedrock, provider_for):
    provider, route = provider_for(provider="bedrock"), f"{BEDROCK_MODEL}/invoke-with-response-stream"
    throttled = frame({"message": "Slow down"}, message_type="exception", exception_type="throttlingException")
    for answer, kind, words in [
        (event_stream(reply_events()[:3], throttled), TransientError, "Slow down"),
        (Answer({"message": "Input is too long for requested model."}, 400), TooLongError, "too long"),
        (Answer({"Message": "Not authorized"}, 403), ApiError, "Not authorized. Check your AWS"),
        (Answer(event_stream(reply_events()).body[:-1] + b"?"), TransientError, "garbled"),
    ]:
        bedrock.routes[route] = answer
        with pytest.raises(kind, match=words):
            await ask(provider)


async def test_a_bedrock_api_key_needs_no_other_credentials(bedrock, provider_for, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token")
    await ask(provider_for(provider="bedrock"))
    assert bedrock.calls[-1].headers["authorization"] == "Bearer dummy-token"


async def test_vertex_dates_older_models_and_explains_errors(vertex, provider_for):
    provider = provider_for(provider="vertex")
    vertex.routes[f"{VERTEX_MODELS}/count-tokens:rawPredict"] = {"input_tokens": 9}
    assert await provider.count_tokens(GREETING | {"model": "claude-haiku-4-5"}) == 9
    assert vertex.calls[-1].body["model"] == "claude-haiku-4-5@20251001"
    vertex.otherwise = Answer([{"error": {"code": 404, "message": "Publisher Model was not found"}}], 404)
    with pytest.raises(ApiError, match=r"404: Publisher Model was not found.*CLOUD_ML_REGION"):
        await ask(provider, model="claude-opus-5-6")


async def test_an_expired_google_login_says_how_to_renew_it(vertex, provider_for):
    vertex.routes["/token"] = Answer({"error": "invalid_grant"}, 400)
    with pytest.raises(ApiError, match=r"invalid_grant.*gcloud auth"):
        await ask(provider_for(provider="vertex"))


@pytest.mark.parametrize(
    ("cloud", "missing", "words"),
    [
        ("bedrock", "AWS_REGION", "Set AWS_REGION"),
        ("bedrock", "AWS_ACCESS_KEY_ID", "No AWS credentials"),
        ("bedrock", "AWS_SECRET_ACCESS_KEY", "Partial credentials"),
        ("vertex", "CLOUD_ML_REGION", "Set CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID", "Set ANTHROPIC_VERTEX_PROJECT_ID"),
        ("vertex", "GOOGLE_APPLICATION_CREDENTIALS", "gcloud auth"),
    ],
)
async def test_what_is_missing_is_named_and_can_be_made_up_for(request, cloud, missing, words, provider_for):
    request.getfixturevalue(cloud)
    provider = provider_for(provider=cloud)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ApiError, match=words):
        patch.delenv(missing)
        await provider.connect()
    assert (await ask(provider)).text == "Привет."


@pytest.mark.parametrize(("cloud", "module"), [("bedrock", "boto3"), ("vertex", "google.auth")])
async def test_a_missing_extra_is_named(cloud, module, provider_for, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ApiError, match=rf"\.\[{cloud}\]"):
        await provider_for(provider=cloud).connect()
