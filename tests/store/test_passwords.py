"""No part of a password or token is shown or stored. The schemes here reach no network."""

import os
import re
import traceback

import pytest

import sparkarm
from sparkarm.options.addresses import without_password
from tests.results import FORMAT_1

SECRET = re.compile("alfa7|bravo|charlie")
ON_HADOOP = "viewfs://me:alfa7/bravo@charlie@store/x.csv"
ADDRESSES = [
    "nofs://me:alfa7%2Fbravo@store/x.csv",
    "nofs://store/x.csv?sv=1&sig=alfa7/bravo&token=charlie",
    pytest.param(ON_HADOOP, marks=pytest.mark.only_spark),
]


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("s3a://key:se/cret@bucket/x", "s3a://bucket/x"),
        ("s3a://key:12/cret@bucket/x", "s3a://bucket/x"),
        ("ftp://me@corp.org:p@ss:w/%40 d@host:21/x", "ftp://host:21/x"),
        ("wasbs://box@account/x?sv=1&sig=a%2Fb/c", "wasbs://box@account/x?sv=1&sig=***"),
        (
            "nofs://host/x?Password=a@b&X-Amz-Signature=c",
            "nofs://host/x?Password=***&X-Amz-Signature=***",
        ),
        ("abfss://box@account/x", None),
        ("hdfs://node:8020/home/a@b", None),
        ("hdfs://[::1]:8020/a@b", None),
        ("s3a://bucket/key=1/t=10:30/a@b?.csv", None),
        ("file:/data/a:b@c", None),
    ],
)
def test_an_address_loses_its_secrets_and_nothing_else(address, shown):
    assert without_password(address) == (shown or address)


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_error_of_the_library_or_behind_it_has_a_secret(session, frame, address):
    baskets, model = frame([["a"]]), sparkarm.load(session, FORMAT_1)
    for use in (
        lambda: sparkarm.read_baskets(session, address),
        lambda: sparkarm.to_baskets(baskets, labels=address),
        lambda: sparkarm.mine(baskets, min_count=1, taxonomy=address, levels="aisle"),
        lambda: sparkarm.load(session, address),
        lambda: model.save(address),
        lambda: sparkarm.write_report(model, address),
    ):
        with pytest.raises(sparkarm.SparkArmError) as raised:
            use()
        error = raised.value
        while error:
            assert not SECRET.search("".join(traceback.format_exception(error)))
            error = error.__cause__ or error.__context__


@pytest.mark.classic
@pytest.mark.parametrize("address", ADDRESSES)
def test_no_message_or_traceback_of_a_command_has_a_secret(command, address):
    for arguments in (
        ["mine", address, "--min-count=1", "--verbose"],
        ["report", address, "--verbose"],
        ["mine", "--config", address],
        ["mine", "a.csv", address],
    ):
        done = command(*arguments)
        assert done.exit_code
        assert not SECRET.search(done.stdout + done.stderr)


@pytest.mark.classic
@pytest.mark.only_spark
def test_sparks_log_has_no_secret_with_verbose(command, capfd, monkeypatch):
    def log(*_):  # as a JVM does that the command starts
        os.write(2, f"WARN no file system for {ON_HADOOP} at me:alfa7\n".encode())

    monkeypatch.setattr("sparkarm.cli.mine.run_mining_job", log)
    command("mine", ON_HADOOP, "--min-count=1", "--verbose")
    assert "WARN no file system for viewfs://store/x.csv at me:***\n" in capfd.readouterr().err


@pytest.mark.classic
@pytest.mark.only_spark
def test_a_result_and_its_report_have_no_secret(command, file, tmp_path, configured):
    file("data/sales.csv", "tea,milk\ntea,milk\ntea\n")
    file("data/names.csv", "code,name\ntea,Tea\n")
    configured("fs.viewfs.mounttable.me:alfa7@bravo@vault.link./data", (tmp_path / "data").as_uri())
    data, out, page = "viewfs://me:alfa7@bravo@vault/data", tmp_path / "out", tmp_path / "r.html"
    flags = "--labels", f"{data}/names.csv", "--output", out, "--report", page
    done = command("mine", f"{data}/sales.csv", "--min-count=1", *flags)
    assert done.exit_code == 0, done.stderr
    assert '"source": "viewfs://vault/data/sales.csv"' in (out / "manifest.json").read_text()
    written = [path.read_text("latin-1") for path in (page, *out.rglob("*")) if path.is_file()]
    assert not SECRET.search("".join([done.stdout, *written]))
