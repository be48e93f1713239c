FROM python:3.14-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
COPY . /source
RUN python -m venv --without-pip /opt/dibs \
    && python -m pip --python /opt/dibs/bin/python install --no-cache-dir "/source[postgres]"

FROM python:3.14-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/dibs /opt/dibs
COPY packaging/container.py /opt/dibs/container.py
# With --user, or on a mount that maps owners, the repository belongs to someone else.
ENV GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=*
ENV LANG=C.UTF-8 PATH=/opt/dibs/bin:$PATH
WORKDIR /workspace
ENTRYPOINT ["/opt/dibs/bin/python", "-I", "/opt/dibs/container.py"]
CMD ["help"]
