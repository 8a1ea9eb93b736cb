/// Reads the kind of Parquet that weft writes, and fails the test on anything unsound: sizes,
/// offsets, counts and statistics are all checked against the data. It shares no code with the
/// writer. The strings that it returns are freed at exit.
#pragma once

/// "NAME:TYPE ..." for each leaf. Those of a map are called NAME.key and NAME.value.
const char *parquet_schema(const char *path);

/// A leaf's rows, joined by " | ", with "-" for null or no entries, and "," between entries.
const char *parquet_column(const char *path, const char *name);

/// The rows of each row group, with "d" if that leaf has a dictionary there: "131072d 5".
const char *parquet_groups(const char *path, const char *name);
