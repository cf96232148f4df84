"""Tells a full disk or a failing bucket from other faults."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from clustervet.i18n.messages import msg

DISK_FULL = msg(
    "disk.full",
    "The server's disk is full, so this was not saved. Try again once its operator has made room.",
)
BUCKET_DOWN = msg(
    "bucket.down",
    "The server cannot use its file store just now. Try again later, or tell its operator.",
)


class BucketError(Exception):
    """Its text is for the operator, as it may name the bucket and its address."""


@contextmanager
def reaching_bucket() -> Iterator[None]:
    # They come with the `s3` extra.
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError, FileNotFoundError) as error:
        raise BucketError(f"the S3 bucket cannot be used: {error}") from error


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    from_database = error and error.__cause__
    return (
        getattr(from_database, "sqlite_errorname", "") == "SQLITE_FULL"
        or getattr(from_database, "sqlstate", "") == "53100"
    )
