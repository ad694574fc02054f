# Build from the repository's root: docker build -f deploy/Dockerfile -t streambayes .

FROM python:3.12-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY worker /source/worker
RUN python -m venv /opt/streambayes && /opt/streambayes/bin/pip install --no-cache-dir "/source[confluent,registry]"

FROM python:3.12-slim
COPY --from=build /opt/streambayes /opt/streambayes
# numba reuses a kernel only on the CPU model that it was compiled for, and only from a folder that it can write to.
ENV PATH=/opt/streambayes/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/streambayes \
    NUMBA_CPU_NAME=generic
RUN useradd --uid 10001 --create-home streambayes && install -d -o streambayes "$NUMBA_CACHE_DIR"
USER 10001
WORKDIR /home/streambayes
# Compile the kernels now, so that a container starts classifying at once.
RUN python -m streambayes.warm_up
ENTRYPOINT ["streambayes"]
CMD ["run"]
