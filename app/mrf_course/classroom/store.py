"""Every query. Each function runs inside the caller's transaction."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from ..questions import Question
from . import rules
from .database import lock_settings
from .rules import RefusedRequest
from .schema import answers, members, rooms, sign_ins

Row = sa.Row


def sign_in(db: sa.Connection, digest: str) -> None:
    db.execute(sign_ins.delete().where(sign_ins.c.expires_at <= _now()))
    db.execute(sign_ins.insert().values(digest=digest, expires_at=_now() + timedelta(rules.SIGNED_IN_DAYS)))


def is_signed_in(db: sa.Connection, digest: str) -> bool:
    query = sign_ins.select().where(sign_ins.c.digest == digest, sign_ins.c.expires_at > _now())
    return db.execute(query).first() is not None


def sign_out(db: sa.Connection, digest: str) -> None:
    db.execute(sign_ins.delete().where(sign_ins.c.digest == digest))


def open_room(db: sa.Connection, name: str) -> str:
    lock_settings(db)
    taken = set(db.scalars(sa.select(rooms.c.code)))
    if len(taken) >= rules.MAX_ROOMS:
        raise RefusedRequest(
            409, f"This server holds its limit of {rules.MAX_ROOMS} rooms. Delete an old one first."
        )
    while (code := rules.new_code()) in taken:
        pass
    db.execute(rooms.insert().values(code=code, name=name, opened_at=_now()))
    return code


def list_rooms(db: sa.Connection) -> Sequence[Row]:
    size = sa.select(sa.func.count()).where(members.c.room == rooms.c.code).scalar_subquery()
    return db.execute(sa.select(rooms, size.label("size")).order_by(rooms.c.opened_at.desc())).all()


def find_room(db: sa.Connection, code: str, lock: bool = False) -> Row:
    query = rooms.select().where(rooms.c.code == code)
    room = db.execute(query.with_for_update() if lock else query).first()
    if room is None:
        raise RefusedRequest(404, f"There is no room with the code {code}.")
    return room


def put_up_question(db: sa.Connection, code: str, question: str) -> None:
    db.execute(rooms.update().where(rooms.c.code == code).values(question=question))


def delete_room(db: sa.Connection, code: str) -> None:
    db.execute(rooms.delete().where(rooms.c.code == code))


def join(db: sa.Connection, code: str, nickname: str, token: str, return_code: str = "") -> Row:
    """The browser makes the token, so a join whose reply was lost can be sent again."""
    find_room(db, code, lock=True)
    known = db.scalar(sa.select(members.c.room).where(members.c.token_hash == _hash(token)))
    if known not in (None, code):
        raise RefusedRequest(409, "That token belongs to another room.")
    if known is None:
        holder = db.execute(members.select().where(_named(code, nickname))).first()
        keys = {"token_hash": _hash(token), "return_code": rules.new_return_code()}
        if holder or return_code:
            _check_return_code(holder, rules.code_key(return_code))
            db.execute(members.update().where(_named(code, nickname)).values(**keys))
        elif db.scalar(sa.select(sa.func.count()).where(members.c.room == code)) == rules.MAX_MEMBERS:
            raise RefusedRequest(409, f"This room has reached its limit of {rules.MAX_MEMBERS} students.")
        else:
            names = {"nickname": nickname, "nickname_key": rules.name_key(nickname)}
            db.execute(members.insert().values(room=code, **names, **keys))
    return find_member(db, token)


def _check_return_code(holder: Row | None, given: str) -> None:
    if holder is None:
        raise RefusedRequest(
            409, "Nobody in this room has that nickname. Check it, or leave the return code empty."
        )
    if not given:
        raise RefusedRequest(
            409,
            "Someone in this room has that nickname. If it is you, give your return code. "
            "If not, add an initial, or choose another.",
        )
    if not rules.same_secret(given, rules.code_key(holder.return_code or "")):
        raise RefusedRequest(
            409, "That is not this nickname’s return code. Your instructor can give you a new one."
        )


def renew_return_code(db: sa.Connection, code: str, nickname: str) -> str:
    fresh = rules.new_return_code()
    if not db.execute(members.update().where(_named(code, nickname)).values(return_code=fresh)).rowcount:
        raise RefusedRequest(404, f"Nobody in this room has the nickname “{nickname}”.")
    return fresh


def find_member(db: sa.Connection, token: str) -> Row:
    """Locked, so that one member's answers are stored one at a time."""
    query = sa.select(members.c.id, members.c.nickname, members.c.return_code, rooms).join(rooms)
    member = db.execute(query.where(members.c.token_hash == _hash(token)).with_for_update(of=members)).first()
    if member is None:
        raise RefusedRequest(
            410, "Either you have joined again in another browser, or your room has been deleted."
        )
    return member


def answered(db: sa.Connection, member: int) -> Sequence[str]:
    return db.scalars(sa.select(answers.c.question).where(answers.c.member == member).distinct()).all()


def record(
    db: sa.Connection,
    token: str,
    submission: str,
    question: str,
    response: str,
    correct: bool,
    is_code: bool = False,
) -> None:
    """Neither a submission sent again nor the member's latest answer given again is a new attempt.

    Of code there is only a verdict, which different programs share.
    """
    member = find_member(db, token).id
    own = answers.c.member == member
    counts = sa.select(sa.func.count(), sa.func.count().filter(answers.c.submission == submission))
    stored, repeats = db.execute(counts.where(own)).one()
    earlier = sa.select(answers.c.response).where(own, answers.c.question == question)
    if repeats or (not is_code and response == db.scalar(earlier.order_by(answers.c.id.desc()).limit(1))):
        return
    if stored >= rules.MAX_ANSWERS:
        raise RefusedRequest(409, f"A room keeps at most {rules.MAX_ANSWERS:,} answers from one student.")
    answer = {"submission": submission, "question": question, "response": response, "correct": correct}
    db.execute(answers.insert().values(member=member, received_at=_now(), **answer))


def remark(db: sa.Connection, questions: Mapping[str, Question]) -> None:
    """Store the marks that a corrected key has changed, so that they outlive the question."""
    changed = defaultdict(list)
    marked = sa.select(answers.c.question, answers.c.response, answers.c.correct).distinct()
    for name, response, correct in db.execute(marked).all():
        if name in questions and questions[name].mark(response) == (not correct):
            changed[name, not correct].append(response)
    for (name, mark), responses in changed.items():
        given = (answers.c.question == name) & answers.c.response.in_(responses)
        db.execute(answers.update().where(given).values(correct=mark))


def roster(db: sa.Connection, code: str) -> Sequence[Row]:
    """Each member, with the number of questions that they have answered."""
    count = sa.func.count(answers.c.question.distinct()).label("answered")
    query = sa.select(members.c.nickname, count).outerjoin(answers).where(members.c.room == code)
    return db.execute(query.group_by(members.c.id).order_by(members.c.nickname_key)).all()


def sheet(db: sa.Connection, code: str) -> Sequence[Row]:
    """A row for each member and question; a member who has answered nothing has one empty row."""
    results = _results(code)
    query = sa.select(members.c.nickname, results).outerjoin(results, results.c.member == members.c.id)
    query = query.where(members.c.room == code).order_by(members.c.nickname_key, results.c.first_received_at)
    return db.execute(query).all()


def pools(db: sa.Connection, code: str) -> Sequence[Row]:
    """How many members gave each pair of a first and a latest answer to each question."""
    names = ("question", "first_response", "first_correct", "latest_response", "latest_correct")
    columns = _results(code).c[names]
    return db.execute(sa.select(*columns, sa.func.count().label("students")).group_by(*columns)).all()


def _results(code: str) -> sa.Subquery:
    """Each member's first and latest answer to each question."""
    pair = (answers.c.member, answers.c.question)
    first_id, latest_id = sa.func.min(answers.c.id).label("first"), sa.func.max(answers.c.id).label("latest")
    spans = sa.select(*pair, first_id, latest_id, sa.func.count().label("attempts")).join(members)
    span = spans.where(members.c.room == code).group_by(*pair).subquery()
    query = sa.select(span.c.member, span.c.question, span.c.attempts)
    for which in ("first", "latest"):
        answer = answers.alias()
        fields = (answer.c[name].label(f"{which}_{name}") for name in ("response", "correct", "received_at"))
        query = query.add_columns(*fields).join_from(span, answer, answer.c.id == span.c[which])
    return query.subquery()


def _named(code: str, nickname: str) -> sa.ColumnElement[bool]:
    return (members.c.room == code) & (members.c.nickname_key == rules.name_key(nickname))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
