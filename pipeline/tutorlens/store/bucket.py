"""A `Storage` in an S3 bucket. obstore makes the requests, and botocore finds the credentials."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from tutorlens.errors import TutorlensError
from tutorlens.store import files
from tutorlens.store.storage import CHUNK_BYTES, Entry

if TYPE_CHECKING:
    from obstore.store import S3Credential, S3Store

_ADDRESS = re.compile(r"s3://([a-z0-9][a-z0-9._-]*)((?:/(?!\.\.?(?:/|$))[^/\x00-\x1f]+)*)/*")
_REQUESTS_AT_ONCE = 16
_RETRIES = 8


class BucketError(OSError):
    """A request that failed, retries included. The message is ours, and is safe to log."""


def is_bucket(place: object) -> bool:
    return isinstance(place, str) and place.lower().startswith("s3://")


class Bucket:
    """The files below `prefix`, which is empty or ends in a slash."""

    def __init__(self, client: S3Store, name: str, prefix: str) -> None:
        self._client, self._name, self._prefix = client, name, prefix

    @classmethod
    def at(cls, address: str) -> Bucket:
        if not (found := _ADDRESS.fullmatch(address)):
            # It is not quoted, since people put passwords in addresses.
            raise TutorlensError("A bucket's address is written like s3://bucket/prefix.")
        return cls(_connect(found[1]), found[1], f"{found[2]}/".lstrip("/"))

    def under(self, folder: str) -> Bucket:
        return Bucket(self._client, self._name, f"{self._prefix}{folder}/")

    def address(self, key: str) -> str:
        return f"s3://{self._name}/{self._prefix}{key}".rstrip("/")

    def list(self, folder: str) -> dict[str, Entry]:
        with self._request("Listing", BucketError):
            listed = self._client.list(f"{self._prefix}{folder}" or None).collect()
        return {
            about["path"][len(self._prefix) :]: Entry(
                about["size"],
                int(about["last_modified"].timestamp() * 1000) * 1_000_000,
                (about["e_tag"] or "").strip('"'),
            )
            for about in listed
            if about["path"].startswith(f"{self._prefix}{folder}/" if folder else self._prefix)
        }

    def names(self, folder: str) -> set[str]:
        return {key.removeprefix(f"{folder}/").partition("/")[0] for key in self.list(folder)}

    def read(self, key: str) -> bytes:
        return b"".join(self.chunks(key))

    def has(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._request("Reading"):
            return bool(self._client.head(self._prefix + key))
        return False

    def chunks(self, key: str) -> Iterator[bytes]:
        with self._request("Reading"):
            yield from map(bytes, self._client.get(self._prefix + key).stream(CHUNK_BYTES))

    def download(self, key: str, path: Path) -> None:
        with files.replacing(path) as temporary, temporary.open("wb") as file:
            file.writelines(self.chunks(key))

    def local(self, key: str, scratch: Path) -> Path:
        if not (path := _cached(key, scratch)).exists():
            scratch.mkdir(mode=0o700, exist_ok=True)
            self.download(key, path)
        return path

    def write(self, key: str, content: bytes | Path) -> str:
        """Gives the file's new version."""
        with self._request("Writing to", BucketError):
            # A killed upload in parts would leave rows where no listing, and no `forget`, sees.
            written = self._client.put(self._prefix + key, content, use_multipart=False)
        return (written["e_tag"] or "").strip('"')

    def create(self, key: str, content: bytes) -> None:
        with self._request("Writing to", BucketError):
            self._client.put(self._prefix + key, content, mode="create", use_multipart=False)

    def check_create(self) -> None:
        with suppress(FileExistsError):
            for _ in range(2):
                self.create("probe", b"")
            raise TutorlensError(
                f"The server of s3://{self._name} ignores conditional writes (If-None-Match), so "
                "two runs could overwrite each other. Upgrade it, or keep the study on a disk "
                "with only its `inbox` in the bucket. Nothing was published."
            )

    def take(self, key: str, path: Path, scratch: Path) -> None:
        self.write(key, path)
        path.replace(_cached(key, scratch))

    def flush(self, keys: Iterable[str]) -> None:
        pass

    def delete(self, keys: Iterable[str]) -> None:
        if whole := [self._prefix + key for key in keys]:
            with self._request("Deleting from", BucketError):
                self._client.delete(whole)

    def delete_folder(self, folder: str) -> None:
        self.delete(self.list(folder))

    def each[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterable[Result]:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            return list(threads.map(work, items))

    def scratch(self) -> tuple[Path, str]:
        study = xxhash.xxh3_64_hexdigest(f"{os.getuid()} {self.address('')}".encode())
        return Path(tempfile.gettempdir()), f"tutorlens-{study}-"

    @contextmanager
    def _request(self, doing: str, missing: type[OSError] = FileNotFoundError) -> Iterator[None]:
        """A server's own message is left out: it can echo a key, a token or a file's name."""
        from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

        try:
            yield
        except AlreadyExistsError, PreconditionError:
            raise FileExistsError(f"{self.address('')} already has the file") from None
        except (BaseError, FileNotFoundError, ValueError) as error:
            kind = missing if isinstance(error, FileNotFoundError) else BucketError
            raise kind(f"{doing} s3://{self._name} failed: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    said = str(error)
    if answer := re.search(r"<Code>(\w+)</Code>", said) or re.search(r"code: (\d{3}[\w ]*)", said):
        return f"the server answered {answer[1]}. Check the address, region and credentials"
    if "InvalidPath" in said:
        return "a key has // or .. or a control character in it. Rename it"
    return "no usable answer came. Check AWS_ENDPOINT_URL, AWS_REGION and the network"


def _cached(key: str, scratch: Path) -> Path:
    return scratch / key.replace("/", "-")


def _connect(bucket: str) -> S3Store:
    import botocore.session
    from botocore.exceptions import BotoCoreError, ClientError
    from obstore.store import S3Store

    session = botocore.session.get_session()
    try:
        credentials, profile = session.get_credentials(), session.get_scoped_config()
        if credentials:
            credentials.get_frozen_credentials()
    except (BotoCoreError, ClientError) as error:
        raise TutorlensError(
            f"The credentials for s3://{bucket} cannot be used ({type(error).__name__})."
        ) from None
    if credentials is None:
        raise TutorlensError(
            f"There are no credentials for s3://{bucket}: set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role."
        )

    def current() -> S3Credential:
        now = credentials.get_frozen_credentials()
        return {
            "access_key_id": now.access_key,
            "secret_access_key": now.secret_key,
            "token": now.token,
            "expires_at": datetime.now(UTC) + timedelta(minutes=10),
        }

    variables = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    endpoint = next(filter(None, map(os.environ.get, variables)), profile.get("endpoint_url"))
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    given: Any = {"endpoint": endpoint, "region": region}
    options: Any = {"allow_http": str(endpoint).startswith("http://"), "timeout": "5m"}
    if bundle := session.get_config_variable("ca_bundle"):
        options["root_certificate"] = Path(bundle).read_bytes()
    return S3Store(
        bucket,
        **{name: value for name, value in given.items() if value},
        credential_provider=current,
        client_options=options,
        retry_config={"max_retries": _RETRIES, "backoff": {"max_backoff": timedelta(seconds=4)}},
    )
