"""Apache Kafka's jars, fetched once from Maven Central."""

import os
import shutil
import ssl
from pathlib import Path

from streambayes.local.process import Process
from streambayes.local.programs import find_program, installed

KAFKA_VERSION = "4.4.0"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>streambayes</groupId><artifactId>local-kafka</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def kafka_jars() -> Path:
    """A folder with Apache Kafka's jars, from Maven Central."""
    return installed(f"kafka-{KAFKA_VERSION}", _fetch_kafka) / "lib"


def _fetch_kafka(folder: Path) -> None:
    java = find_program("java")
    # Without JAVA_HOME, Maven takes the first java on PATH.
    environment = {key: value for key, value in os.environ.items() if key != "JAVA_HOME"}
    environment["PATH"] = os.pathsep.join([str(java.parent), *os.get_exec_path()])
    # conda-forge's Java does not know the authorities that this machine trusts, such as a company proxy's.
    if str(java) != shutil.which("java") and (authorities := ssl.get_default_verify_paths().cafile):
        converter = Path(__file__).with_name("TrustStore.java")
        Process("Reading the trusted certificates", [java, converter, authorities, "trusted.jks"], folder).run()
        environment["MAVEN_OPTS"] = f"-Djavax.net.ssl.trustStore=trusted.jks {os.environ.get('MAVEN_OPTS', '')}"
    (folder / "pom.xml").write_text(_POM)
    maven = [str(find_program("mvn")), "-B", "-q", _COPY_JARS, "-DincludeScope=runtime", "-DoutputDirectory=lib"]
    Process("Fetching Kafka from Maven Central", maven, folder).run(environment)
