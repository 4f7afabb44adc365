"""A Kerberos realm of MIT's KDC that lives in the scratch folder."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness import LOOPBACK, Site, free_port, listens

REALM = "CHECK.TEST"


@contextmanager
def realm(site: Site) -> Iterator[dict[str, str]]:
    """Writes `service.keytab` for HDFS and HTTP on localhost, and gives the environment of a user with a ticket."""
    folder, port = site.folder, free_port()
    (folder / "krb5.conf").write_text(
        f"[libdefaults]\ndefault_realm = {REALM}\nudp_preference_limit = 1\nrdns = false\n"
        'dns_lookup_kdc = false\ndns_lookup_realm = false\ndns_canonicalize_hostname = false\nqualify_shortname = ""\n'
        f"[realms]\n{REALM} = {{\nkdc = {LOOPBACK}:{port}\ndatabase_name = {folder}/principals\n"
        f"key_stash_file = {folder}/stash\nkdc_listen = {LOOPBACK}:{port}\nkdc_tcp_listen = {LOOPBACK}:{port}\n}}\n"
    )
    user = {"KRB5_CONFIG": f"{folder}/krb5.conf", "KRB5CCNAME": f"FILE:{folder}/tickets"}
    settings = {**user, "KRB5_KDC_PROFILE": user["KRB5_CONFIG"]}

    def run(*command: str) -> None:
        subprocess.run(command, env={**os.environ, **settings}, check=True, capture_output=True)

    run("kdb5_util", "create", "-s", "-P", "sesame")
    for principal, keytab in (("hdfs/localhost", "service"), ("HTTP/localhost", "service"), ("etl", "user")):
        run("kadmin.local", "-p", "admin", "addprinc", "-randkey", principal)
        run("kadmin.local", "-p", "admin", "ktadd", "-k", f"{folder}/{keytab}.keytab", principal)
    with site.server(["krb5kdc", "-n"], lambda: listens(port), **settings):
        run("kinit", "-k", "-t", f"{folder}/user.keytab", "etl")
        yield user


def without_ticket(user: dict[str, str]) -> dict[str, str]:
    return {**user, "KRB5CCNAME": user["KRB5CCNAME"] + "-absent"}
