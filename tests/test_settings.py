import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from streambayes.cli.catalog import SETTINGS
from streambayes.cli.options import GROUPS, with_settings
from streambayes.errors import SettingsError
from streambayes.settings import resolve

DOCS = Path(__file__).parents[1] / "docs" / "settings.md"


@click.command()
@with_settings("redis", "--evidence")
def show(given):
    click.echo(json.dumps(given))


@pytest.fixture
def given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def gather(*flags, toml=None, **variables):
        if toml is not None:
            Path("streambayes.toml").write_text(toml)
        environment = {f"STREAMBAYES_{name}": value for name, value in variables.items()}
        return json.loads(CliRunner().invoke(show, flags, env=environment, catch_exceptions=False).stdout)

    return gather


def test_only_what_the_user_set_is_given(given):
    assert given() == {}
    assert given("--alpha", "1") == {"alpha": 1.0}


def test_flag_beats_variable_beats_file_beats_stored_beats_default(given):
    toml = 'model = "file"\nalpha = 3\nid_field = "file"'
    stored = {"alpha": 4, "id_field": "stored", "label_field": "stored"}
    chosen = resolve(given("--model", "flag", toml=toml, MODEL="variable", ALPHA="2"), stored)
    assert (chosen.model, chosen.alpha, chosen.id_field) == ("flag", 2, "file")
    assert (chosen.label_field, chosen.scoring) == ("stored", "weighted")


def test_config_names_another_file(given):
    Path("other.toml").write_text("\ufeffinput_topic = 'a'\nmetrics_address = 9100")
    expected = {"input_topic": ["a"], "metrics_address": "9100"}
    assert given("--config", "other.toml", toml="alpha = 2") == given(CONFIG="other.toml") == expected


def test_lists_repeat_or_take_commas(given):
    assert given("--input-topic", "a", "--input-topic", "b,c", FIELDS_IGNORE="x, y.*") == {
        "input_topic": ["a", "b", "c"],
        "fields": {"ignore": ["x", "y.*"]},
    }


def test_tables_take_name_and_value(given):
    assert given("--thresholds", "<=50K=0.05", "--kafka", "sasl.password=a=,b", FIELDS_DIGITS="a.b=5,c=4") == {
        "thresholds": {"<=50K": 0.05},
        "kafka": {"sasl.password": "a=,b"},
        "fields": {"digits": {"a.b": 5, "c": 4}},
    }


def test_a_switch_can_be_turned_off(given):
    assert given(FIELDS_PAIRS="true") == {"fields": {"pairs": True}}
    assert given("--no-fields-pairs", FIELDS_PAIRS="true") == {"fields": {"pairs": False}}


def test_client_properties_add_up_from_every_source(given):
    toml = '[kafka]\nsasl.username = "file"\nsasl.password = "file"\n"linger.ms" = 5'
    found = given("--kafka", "acks=all", toml=toml, KAFKA_SASL_PASSWORD="variable", SCHEMA_REGISTRY_URL="http://a")
    assert found["kafka"] == {"sasl.username": "file", "sasl.password": "variable", "linger.ms": 5, "acks": "all"}
    assert found["schema_registry"] == {"url": "http://a"}


def test_the_client_library_is_no_client_property(given):
    found = given(KAFKA_CLIENT="confluent-kafka", KAFKA_CLIENT_ID="me")
    assert found == {"kafka_client": "confluent-kafka", "kafka": {"client.id": "me"}}


def test_variables_of_kubernetes_and_of_tests_are_no_settings(given):
    names = "PORT SERVICE_HOST KAFKA_PORT KAFKA_SERVICE_PORT_TLS KAFKA_PORT_9092_TCP_ADDR REDIS_PORT TEST_KAFKA IMAGE"
    assert given(**dict.fromkeys(names.split(), "tcp://10.0.0.1:1")) == {}


def test_an_empty_flag_empties_but_an_empty_variable_is_unset(given):
    stored = {"thresholds": {"a": 0.1}, "fields": {"ignore": ["a"], "text": ["b"]}}
    flags = "--thresholds", "", "--fields-ignore", "", "--kafka", ""
    chosen = resolve(given(*flags, toml="[kafka]\nacks = 1", FIELDS_TEXT=""), stored)
    assert (chosen.thresholds, chosen.fields.ignore, chosen.kafka, chosen.fields.text) == ({}, (), {}, ("b",))


def test_a_default_does_not_clash_before_the_stored_settings_are_known(given):
    assert resolve(given("--label-field", "id"), {"id_field": "key"}).label_field == "id"


@pytest.mark.parametrize(
    ("flags", "sources", "message"),
    [
        ([], {"toml": "alhpa = 1"}, "unknown setting alhpa. Did you mean alpha?"),
        ([], {"toml": "[fields]\nignor = []"}, "Did you mean fields.ignore?"),
        ([], {"toml": "ignore = []"}, "Did you mean fields.ignore?"),
        ([], {"toml": "[fields]\nalpha = 1"}, "Move alpha above"),
        ([], {"toml": "[kafka]\nalpha = 1"}, "Move it above"),
        ([], {"toml": "[kafak]\nsasl.password = 'hunter2'"}, "Did you mean kafka?"),
        ([], {"toml": "redis_url = redis://:hunter2@a"}, "line 1"),
        ([], {"toml": "redis_url = ['hunter2']"}, "redis_url: Expected `str`"),
        ([], {"REDIS_URI": "hunter2"}, "Did you mean STREAMBAYES_REDIS_URL?"),
        ([], {"ALPHA": "much"}, "STREAMBAYES_ALPHA: Expected `float`"),
        (["--config", "gone.toml"], {}, "cannot read gone.toml"),
        (["--half-life", "7d"], {}, "--half-life: Expected `int`, got `str`. Halve the counts after this many labels"),
        (["--alpha", "nan"], {}, "--alpha: Expected"),
        (["--scoring", "x"], {}, "--scoring must be weighted or textbook"),
        (["--thresholds", "a=2"], {}, "<= 1"),
        (["--kafka", "sasl.password", "hunter2"], {}, "--kafka takes NAME=VALUE"),
        (["--remember", "7"], {}, "a number and a unit"),
        (["--output-topic", "events"], {}, "learn from itself"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is(given, flags, sources, message):
    with pytest.raises(SettingsError) as raised:
        given(*flags, **sources)
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_help_shows_only_the_chosen_flags():
    flags = {word for word in CliRunner().invoke(show, ["--help"]).stdout.split() if word.startswith("--")}
    assert flags == {"--config", "--redis-url", "--model", "--evidence", "--help"}


def test_every_setting_is_in_one_group_of_flags():
    assert sorted(key for group in GROUPS.values() for key in group) == sorted(SETTINGS)


@pytest.mark.parametrize("key", SETTINGS)
def test_every_setting_is_documented_with_its_default(key):
    assert f"| `{key}` | `{json.dumps(SETTINGS[key].default)}` |" in DOCS.read_text()
