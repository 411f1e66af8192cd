"""Mail as it really comes: bytes in, the customer and their new words out."""

from firstread.intake.mail.mbox import split_mbox
from firstread.intake.mail.mime import looks_like_mail
from firstread.intake.mail.outlook import msg_to_mime
from firstread.intake.mail.parser import Mail, read_mail
from firstread.intake.mail.quotes import trim_quotes

__all__ = ["Mail", "looks_like_mail", "msg_to_mime", "read_mail", "split_mbox", "trim_quotes"]
