"""DuckDB and Spark run the manual's queries on a Parquet dataset, and agree with the report."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import duckdb
import pytest

from helpers import hostile, manual
from helpers.command import Evtrace

TABLES = ["locks", "waits", "alloc", "methods", "compiler"]
QUERIES = manual.queries()
CHECKED = {
    "blame": "The code that blocks the fleet",
    "roots": "Root causes, where the owner was blocked itself",
    "waits": "Waits by lock class, each counted once",
    "hosts": "Blocked threads on average, by host and day, and what the traces lack",
    "alloc": "Allocation, and where a leak would show",
}


@pytest.fixture(scope="module")
def hosts(fleet):
    return {
        f"{hostile.NAME[:13]}{number}": Evtrace(fleet.program, [trace]) for number, trace in enumerate(fleet.traces)
    }


@pytest.fixture(scope="module")
def dataset(fleet, hosts, tmp_path_factory):
    """One machine exports all traces. Then each host exports its own again, twice, and all at the same time."""
    dataset = fleet.export("parquet", tmp_path_factory.mktemp("sql") / "fleet")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda host: hosts[host].export("parquet", dataset, "--host", host), sorted([*hosts] * 2)))
    (next((dataset / "locks").iterdir()) / ".evtrace-killed.tmp").write_text("what a killed export leaves")
    return dataset


@pytest.fixture(scope="module", params=["DuckDB", "Spark"])
def sql(request, dataset):
    """Runs a statement where the manual's views are, and gives its rows."""
    with chdir(dataset.parent):
        if request.param == "DuckDB":
            engine = duckdb.connect(config={"autoinstall_known_extensions": False})
            run, close = lambda statement: engine.execute(statement).fetchall(), engine.close
        else:
            from pyspark.sql import SparkSession

            builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
            engine = builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
            run, close = lambda statement: [tuple(row) for row in engine.sql(statement).collect()], engine.stop
        for view in QUERIES[f"Views for {request.param}"]:
            run(view)
        yield run
        close()


def ask(sql, name):
    [statement] = QUERIES[CHECKED[name]]
    return sql(statement)


def by_key(rows, keys, figures):
    return {row[:keys]: row[keys : keys + figures] for row in rows if any(row[keys : keys + figures])}


def test_no_query_of_the_manual_is_left_out():
    assert set(QUERIES) == {*CHECKED.values(), "Views for DuckDB", "Views for Spark", "Blocked time in Perfetto"}


def test_blame(sql, fleet):
    rows = ask(sql, "blame")
    assert sum(row[2] for row in rows) == fleet.report()["total_ns"]
    assert by_key(rows, 2, 1) == fleet.rows("lock-class,owner-method", "blocked_ns")
    assert (hostile.NAME, "p.Cache.<init>", 1200, 2) in rows


def test_roots(sql, fleet):
    rows, report = ask(sql, "roots"), fleet.rows("owner-method,root-owner-method", "blocked_ns")
    assert by_key(rows, 2, 1) == {key: time for key, time in report.items() if key[0] != key[1]}
    assert ("p.Cache.<init>", "p.Disk.read", 400) in rows


def test_waits(sql, fleet):
    assert by_key(ask(sql, "waits"), 1, 2) == fleet.rows("lock-class", "count", "max_ns")


def test_hosts(sql, hosts):
    rows = ask(sql, "hosts")
    assert sorted(row[0] for row in rows) == sorted(hosts)
    for host, _, blocked_threads, dropped_events, truncated in rows:
        report = hosts[host].report()
        assert blocked_threads == pytest.approx(report["total_ns"] / report["duration_ns"], rel=1e-12)
        assert (dropped_events, truncated) == (report["dropped_events"], report["truncated"])


def test_alloc(sql, fleet):
    assert by_key(ask(sql, "alloc"), 2, 2) == fleet.rows("class,method", "bytes", "live_bytes", event="alloc")


def test_names_and_times_are_exact(sql):
    name = hostile.NAME
    where = "time_ns = 100 AND time = to_timestamp(1780000000)"
    rows = sql(f"SELECT DISTINCT thread, lock, line, stack, CAST(date AS STRING) FROM locks WHERE {where}")
    assert rows == [(name, f"{name}#1", f"{name}.{name}({name}:1)", f"[truncated];{name}.{name}:1", "2026-05-28")]


def read(dataset, table):
    return duckdb.read_parquet(f"{dataset}/{table}/*/*.parquet", hive_partitioning=False)


@pytest.mark.parametrize("table", [*TABLES, "recordings"])
def test_the_columns_are_those_of_the_manual(dataset, table):
    assert read(dataset, table).columns == manual.columns(table)


@pytest.mark.parametrize(
    ("table", "by", "figures"),
    [
        ("locks", "process,lock-class,kind,thread,thread-group,method,line,caller,stack", ["blocked_ns"]),
        (
            "locks",
            "owner,owner-method,owner-line,owner-caller,owner-stack,owner-activity,owner-activity-line",
            ["blocked_ns"],
        ),
        ("locks", "root-owner,root-owner-method,root-owner-stack", ["blocked_ns"]),
        ("waits", "kind,thread,stack,owner,owner-stack", ["blocked_ns"]),
        ("alloc", "class,thread,line,caller,stack", ["bytes", "live_bytes", "untracked_bytes"]),
        ("methods", "thread,thread-group,method,line,caller,stack", ["samples", "self_ns"]),
    ],
)
def test_each_aspect_sums_as_in_the_report(fleet, dataset, table, by, figures):
    keys = by.replace("-", "_")
    sums = read(dataset, table).aggregate(", ".join([keys, *(f"sum({figure})" for figure in figures)]), keys)
    assert by_key(sums.fetchall(), len(keys.split(",")), len(figures)) == fleet.rows(by, *figures, event=table)


def test_filters(filtered, tmp_path):
    dataset, report = filtered.export("parquet", tmp_path), filtered.report()
    [totals] = read(dataset, "locks").aggregate("sum(blocked_ns), sum(sampled_ns)").fetchall()
    assert totals == (report["total_ns"], report["sampled_ns"])
    [(filters,)] = read(dataset, "recordings").select("filters").distinct().fetchall()
    assert bool(filters) == bool(filtered.filters)


@pytest.mark.parametrize("table", TABLES)
def test_json_lines_have_the_rows_of_the_dataset(two_hosts, tmp_path, table):
    one = Evtrace(two_hosts.program, two_hosts.traces[:1])
    lines = one.export("jsonl", tmp_path / "rows.jsonl", "--event", table)
    assert all(list(json.loads(line)) == manual.columns(table) for line in lines.read_text().splitlines())
    rows = duckdb.read_json(str(lines)).select("* EXCLUDE time").fetchall()
    assert rows == read(one.export("parquet", tmp_path / "fleet"), table).select("* EXCLUDE time").fetchall()
    assert hostile.NAME in rows[-1]
