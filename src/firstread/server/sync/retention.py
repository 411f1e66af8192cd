"""What retention removes besides the rows that go with each ticket."""

from datetime import datetime

from django.db.models import Q

from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.sync.models import Alert, Link


def delete_leftovers(cutoff: datetime) -> None:
    """Delete old alerts, and links whose messages are gone.

    Such a link keeps erased comments from being fetched again, until they are too old anyway.
    """
    is_old = Q(seen_at__lt=cutoff) | Q(seen_at=None)
    bare = Link.objects.filter(is_old, parts=None, fetch_at=None)
    for numbers in in_chunks(list(bare.values_list("pk", flat=True))):
        with write_transaction():
            bare.filter(pk__in=numbers).delete()
    Alert.objects.filter(ticket=None, raised_at__lt=cutoff).delete()
