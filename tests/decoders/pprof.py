"""pprof's profile.proto."""

from decoders.contents import Contents
from decoders.protobuf import Message, decode, fields, one

PROFILE = fields(
    "1:sample_type 2:sample 3:mapping 4:location 5:function 6:string_table:text "
    "10:duration_nanos 13:comment 14:default_sample_type",
    sample_type=fields("1:type 2:unit"),
    sample=fields(
        "1:location_id:packed 2:value:packed 3:label", label=fields("1:key 2:str 3:num 4:num_unit")
    ),
    mapping=fields(
        "1:id 3:memory_limit 5:filename 6:build_id "
        "7:has_functions 8:has_filenames 9:has_line_numbers 10:has_inline_frames"
    ),
    location=fields("1:id 2:mapping_id 3:address 4:line", line=fields("1:function_id 2:line")),
    function=fields("1:id 2:name 4:filename"),
)


def read(data: bytes) -> Contents:
    contents = Contents()
    profile = decode(data, PROFILE)
    strings: list[str] = profile["string_table"]
    assert strings[0] == ""
    measures = [strings[one(kind, "type")] for kind in profile["sample_type"]]
    for measure, kind in zip(measures, profile["sample_type"]):
        contents.note("types", measure, strings[one(kind, "unit")])
    default = strings[one(profile, "default_sample_type")]
    contents.note("header", default, one(profile, "duration_nanos"))
    for mapping in profile.get("mapping", []):
        contents.note("mappings", *(strings[one(mapping, key)] for key in ("filename", "build_id")))

    locations = _locations(profile)
    for sample in profile["sample"]:
        labels = {
            strings[one(label, "key")]: one(label, "num") if "num" in label else one(label, "str")
            for label in sample["label"]
        }
        thread = strings[labels["thread"]]
        places = [place for at in sample["location_id"] for place in locations[at]][::-1]
        for measure, value in zip(measures, sample["value"], strict=True):
            assert value < 2**63
            contents.add_stack(measure, thread, [name for name, _ in places], value)
            contents.sums[f"lines {measure}"][" ".join(places[-1])] += value
            owner = f"{labels.get('pid', '-')},{labels.get('tid', '-')},{thread}"
            contents.sums[f"labels {measure}"][owner] += value
    return contents


def _by_id(profile: Message, table: str) -> dict[int, Message]:
    entries = {one(entry, "id"): entry for entry in profile.get(table, [])}
    assert all(entries) and len(entries) == len(profile.get(table, [])), "ids are unique, and not 0"
    return entries


def _locations(profile: Message) -> dict[int, list[tuple[str, str]]]:
    """The function and "FILE:LINE" of each location's lines."""
    strings = profile["string_table"]
    functions, mappings = _by_id(profile, "function"), _by_id(profile, "mapping")
    locations: dict[int, list[tuple[str, str]]] = {}
    for number, location in _by_id(profile, "location").items():
        if mapping := one(location, "mapping_id"):
            assert one(location, "address") < one(mappings[mapping], "memory_limit")
        for line in location["line"]:
            function = functions[one(line, "function_id")]
            name, file = (strings[one(function, key)] for key in ("name", "filename"))
            locations.setdefault(number, []).append((name, f"{file}:{one(line, 'line')}"))
    return locations
