"""Object stores: SeaweedFS as S3, and Microsoft's Azurite as Azure. Every client is given a loopback endpoint."""

from __future__ import annotations

import base64
import hmac
import json
from email.utils import formatdate

from harness import LOOPBACK, Site, free_port, listens, request


def s3(site: Site) -> None:
    identities = [
        {
            "name": "reader",
            "credentials": [{"accessKey": "reader", "secretKey": "sesame"}],
            "actions": ["Read", "List"],
        },
        {"name": "anonymous", "actions": ["Read:open", "List:open"]},
    ]
    (site.folder / "s3.json").write_text(json.dumps({"identities": identities}))
    ports = {part: free_port() for part in ("master", "volume", "filer", "s3")}
    command = ["weed", "server", f"-dir={site.folder}", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-s3"]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    for part, port in ports.items():
        command += [f"-{part}.port={port}", f"-{part}.port.grpc={free_port()}"]
    with site.server([*command, "-volume.max=100"], lambda: listens(ports["s3"])):
        for bucket in ("logs", "open"):
            for name, content in site.files().items():
                url = f"http://{LOOPBACK}:{ports['filer']}/buckets/{bucket}/history/{name}"
                request(url, "PUT", content, {"Content-Type": "application/octet-stream"})

        endpoint = f"http://{LOOPBACK}:{ports['s3']}"
        keys = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "sesame"}
        site.expect_all("S3 folder", "s3://logs/history", keys)
        site.expect_count("S3 pattern", 10, "s3a://logs/hist*/filler-000?", keys)
        site.expect_error("S3 missing", "no such object", "s3://logs/absent", keys)
        site.expect_error("S3 wrong key", "403", "s3://logs/history", {**keys, "AWS_SECRET_ACCESS_KEY": "canary"})

        (site.folder / ".aws").mkdir()
        profile = "[etl]\naws_access_key_id = reader\naws_secret_access_key = sesame\n"
        (site.folder / ".aws" / "credentials").write_text(profile)
        by_profile = {"AWS_ENDPOINT_URL": endpoint, "AWS_METADATA_ENDPOINT": endpoint, "AWS_PROFILE": "etl"}
        site.expect_count("S3 profile", 1, "s3://logs/history/filler-0007", by_profile)

        # Google's XML API lists and reads as S3 does. This covers its client, but not its sign-in.
        account = {"gcs_base_url": endpoint, "disable_oauth": True}
        key = json.dumps({**account, "client_email": "", "private_key": "", "private_key_id": ""})
        site.expect_all("gs:// client on the S3 server", "gs://open/history", {"GOOGLE_SERVICE_ACCOUNT_KEY": key})


def azure(site: Site) -> None:
    port, key = free_port(), base64.b64encode(b"sesame").decode()
    endpoint = f"http://{LOOPBACK}:{port}/lake"

    def put(path: str, content: bytes, is_container: bool = False) -> None:
        own = {"x-ms-blob-type": "BlockBlob", "x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
        kind = "application/octet-stream"
        lines = ["PUT", "", "", str(len(content) or ""), "", kind, *[""] * 6]
        lines += [*(f"{name}:{value}" for name, value in own.items()), f"/lake/lake/{path}"]
        signed = "\n".join(lines + ["restype:container"] * is_container)
        signature = base64.b64encode(hmac.digest(b"sesame", signed.encode(), "sha256")).decode()
        headers = {**own, "Content-Type": kind, "Authorization": f"SharedKey lake:{signature}"}
        request(f"{endpoint}/{path}" + "?restype=container" * is_container, "PUT", content, headers)

    command = ["azurite-blob", "--blobHost", LOOPBACK, "--blobPort", str(port), "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with site.server(command, lambda: listens(port), AZURITE_ACCOUNTS=f"lake:{key}"):
        put("logs", b"", is_container=True)
        for name, content in site.files().items():
            put(f"logs/history/{name}", content)
        url = "abfss://logs@lake.dfs.core.windows.net/history"
        keys = {"AZURE_STORAGE_ENDPOINT": endpoint, "AZURE_STORAGE_ACCOUNT_KEY": key}
        site.expect_all("Azure folder", url, keys)
        site.expect_error("Azure wrong key", "403", url, {**keys, "AZURE_STORAGE_ACCOUNT_KEY": "canaryAA"})
