# Puts the requests that Prism refused to a second validator, which parses the JSON parts of a multipart body.
#
#   python second-opinion.py DOCUMENT REFUSED        with openapi-core 0.22
import base64
import json
import sys

from openapi_core import Config, OpenAPI
from openapi_core.contrib.werkzeug import WerkzeugOpenAPIRequest
from urllib.parse import urlsplit
from werkzeug.test import EnvironBuilder

# The validator fails at a format that it does not know. These are Discord's.
formats = {name: lambda value: value for name in ("snowflake", "nonce", "uri")}
api = OpenAPI.from_file_path(sys.argv[1], config=Config(spec_validator_cls=None, extra_format_unmarshallers=formats))
for line in open(sys.argv[2]):
    sent = json.loads(line)
    url = urlsplit(sent["url"])
    body = base64.b64decode(sent["body"] or "")
    request = EnvironBuilder(
        url.path, f"{url.scheme}://{url.netloc}", url.query, sent["method"], data=body, headers=sent["headers"]
    ).get_request()
    errors = api.unmarshal_request(WerkzeugOpenAPIRequest(request)).errors
    verdict = [f"{error} {error.__cause__}"[:400] for error in errors] or "accepted"
    print(f"{sent['key']} ({sent['kind']} arguments): {verdict}")
