"""A web fetch's blocks, as the API sends them."""

from tests.support import prose

SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_fetch", "input": {"url": "https://example.com"}}
PAGE = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": prose(3000, "page")}}
RESULT = {"type": "web_fetch_result", "url": "https://example.com", "content": PAGE}
FETCHED = {"type": "web_fetch_tool_result", "tool_use_id": "srvtoolu_1", "content": RESULT}
CITATION = {"type": "web_search_result_location", "url": "https://example.com", "title": "Example"}
