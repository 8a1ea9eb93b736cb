"""A Perfetto trace, read as its trace processor does: by sequence, and then in order of time."""

from collections import Counter, defaultdict
from typing import Any

from decoders.contents import Contents
from decoders.protobuf import Message, decode, fields, one

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
STATE_CLEARED = 1

NAME, STRING = fields("1:iid 2:name:text"), fields("1:iid 2:str:bytes")
PACKET = fields(
    "8:timestamp 10:trusted_packet_sequence_id 11:track_event 12:interned_data 13:sequence_flags "
    "59:trace_packet_defaults 60:track_descriptor 66:perf_sample",
    track_event=fields(
        "4:debug_annotations 9:type 10:name_iid 11:track_uuid 30:counter_value:int",
        debug_annotations=fields(
            "1:name_iid 2:bool_value 3:uint_value 4:int_value:int 5:double_value:double "
            "7:pointer_value 17:string_value_iid"
        ),
    ),
    interned_data=fields(
        "2:event_names 3:debug_annotation_names 5:function_names 6:frames 7:callstacks "
        "16:build_ids 17:mapping_paths 18:source_paths 19:mappings "
        "29:debug_annotation_string_values",
        event_names=NAME,
        debug_annotation_names=NAME,
        function_names=STRING,
        frames=fields(
            "1:iid 2:function_name_id 3:mapping_id 4:rel_pc 5:source_path_iid 6:line_number"
        ),
        callstacks=fields("1:iid 2:frame_ids"),
        build_ids=STRING,
        mapping_paths=STRING,
        source_paths=STRING,
        mappings=fields("1:iid 2:build_id 7:path_string_ids"),
        debug_annotation_string_values=STRING,
    ),
    trace_packet_defaults=fields(
        "12:perf_sample_defaults",
        perf_sample_defaults=fields("1:timebase", timebase=fields("10:name:text")),
    ),
    track_descriptor=fields(
        "1:uuid 2:name:text 3:process 4:thread 5:parent_uuid 8:counter 11:child_ordering "
        "12:sibling_order_rank",
        process=fields("1:pid:int 6:process_name:text"),
        thread=fields("1:pid:int 2:tid:int 5:thread_name:text"),
        counter=fields("3:unit"),
    ),
    perf_sample=fields("1:cpu 2:pid 3:tid 4:callstack_iid 5:cpu_mode 6:timebase_count"),
)
TRACE = fields("1:packet", packet=PACKET)


class Sequence:
    """What the packets of one sequence have said so far."""

    def __init__(self) -> None:
        self.interned: dict[tuple[str, int], Message] = {}
        self.event = ""
        self.totals: Counter[int] = Counter()

    def take(self, packet: Message) -> None:
        for table, entries in (one(packet, "interned_data") or {}).items():
            for entry in entries:
                assert one(entry, "iid") and (table, one(entry, "iid")) not in self.interned
                self.interned[table, one(entry, "iid")] = entry
        if defaults := one(packet, "trace_packet_defaults"):
            self.event = one(one(one(defaults, "perf_sample_defaults"), "timebase"), "name")

    def text(self, table: str, iid: int | None) -> str:
        if iid is None:
            return ""
        entry = self.interned[table, iid]
        return str(one(entry, "name") or one(entry, "str").decode())

    def argument(self, annotation: Message) -> str:
        (value,) = [values[0] for key, values in annotation.items() if key != "name_iid"]
        if "string_value_iid" in annotation:
            value = self.text("debug_annotation_string_values", value)
        return f"{self.text('debug_annotation_names', one(annotation, 'name_iid'))}={value}"


class Reader:
    def __init__(self) -> None:
        self.contents = Contents()
        self.tracks: dict[int, str] = {}
        self.threads: dict[int, str] = {0: "idle"}
        self.events: dict[int, list[tuple[int, int, Any]]] = defaultdict(list)

    def describe(self, track: Message) -> None:
        """A track goes by its path: "PROCESS PID/THREAD TID/NAME"."""
        name = one(track, "name")
        if process := one(track, "process"):
            name = f"{one(process, 'process_name')} {one(process, 'pid')}"
        if thread := one(track, "thread"):
            self.threads[one(thread, "tid")] = one(thread, "thread_name")
            name = f"{one(thread, 'thread_name')} {one(thread, 'tid')}"
        if parent := one(track, "parent_uuid"):
            name = f"{self.tracks[parent]}/{name}"
        assert one(track, "uuid") and one(track, "uuid") not in self.tracks
        self.tracks[one(track, "uuid")] = name
        self.contents.note("tracks", name)

    def add_event(self, sequence: Sequence, time: int, event: Message) -> None:
        track, value = one(event, "track_uuid"), one(event, "counter_value")
        if value is None:
            value = sequence.text("event_names", one(event, "name_iid"))
        self.events[track].append((time, one(event, "type"), value))
        if annotations := event.get("debug_annotations"):
            self.contents.note(
                f"details {self.tracks[track]}", *map(sequence.argument, annotations)
            )

    def add_sample(self, sequence: Sequence, time: int, sample: Message) -> None:
        cpu, total, weight = one(sample, "cpu"), one(sample, "timebase_count"), None
        if total is not None:
            weight, sequence.totals[cpu or 0] = total - sequence.totals[cpu or 0], total
        self.contents.note(f"samples {sequence.event}", time, cpu, one(sample, "tid"), weight)
        stack = sequence.interned["callstacks", one(sample, "callstack_iid")]
        frames = [sequence.interned["frames", iid] for iid in stack["frame_ids"]]
        names = [sequence.text("function_names", one(f, "function_name_id")) for f in frames]
        for frame in frames:
            mapping = sequence.interned["mappings", one(frame, "mapping_id")]
            assert sequence.text("mapping_paths", one(mapping, "path_string_ids"))
        thread = self.threads[one(sample, "tid")]
        self.contents.add_stack(sequence.event, thread, names, weight or 0)
        self.contents.add_stack(f"{sequence.event}_samples", thread, names, 1)
        file = sequence.text("source_paths", one(frames[-1], "source_path_iid"))
        line = f"{names[-1]} {file}:{one(frames[-1], 'line_number') or 0}"
        self.contents.sums[f"lines {sequence.event}"][line] += weight or 0

    def replay(self, track: int) -> None:
        """Pairs the ends of slices. The track's path is the topic of its rows."""
        path, begun, count = self.tracks[track], [], 0
        for time, kind, value in sorted(self.events[track], key=lambda event: event[0]):
            if kind == BEGIN:
                begun.append((time, value))
            elif kind == END:
                start, name = begun.pop()
                self.contents.note(path, start, time, name)
                self.contents.sums[f"time {name}"][path] += time - start
                self.contents.sums["cpus"][path] += (time - start) * path.startswith("CPUs/")
            elif kind == INSTANT:
                self.contents.note(path, time, None, value)
            else:
                assert kind == COUNTER and value >= count, "a running total never falls"
                self.contents.note(path, time, count := value)
        assert not begun, "each slice ends"
        self.contents.sums["counters"][path.rpartition("/")[2]] += count


def interpret(trace: Message) -> Contents:
    reader = Reader()
    sequences: dict[int, Sequence] = {}
    for packet in trace["packet"]:
        number, time = one(packet, "trusted_packet_sequence_id"), one(packet, "timestamp")
        if one(packet, "sequence_flags") & STATE_CLEARED:
            sequences[number] = Sequence()
        sequences[number].take(packet)
        if track := one(packet, "track_descriptor"):
            reader.describe(track)
        if event := one(packet, "track_event"):
            reader.add_event(sequences[number], time, event)
        if sample := one(packet, "perf_sample"):
            reader.add_sample(sequences[number], time, sample)
    for track in reader.events:
        reader.replay(track)
    return reader.contents


def read(data: bytes) -> Contents:
    return interpret(decode(data, TRACE))
