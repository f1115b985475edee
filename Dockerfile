# See docs/deploy.md. Keys are given when a container starts, and never to the build.
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/rag-dialog/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RAG_DIALOG_CACHE=/var/cache/rag-dialog \
    RAG_DIALOG_DATA=/data
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rag-dialog \
    && install -d -o rag-dialog -g rag-dialog "$RAG_DIALOG_CACHE" "$RAG_DIALOG_DATA"

FROM base AS build
ARG EXTRAS=postgres
COPY . /src
RUN python -m venv /opt/rag-dialog \
    && pip install --no-cache-dir -c /src/constraints.txt "/src[$EXTRAS]"
# The downloads stay behind in this stage.
RUN rag-dialog prepare "$RAG_DIALOG_CACHE"

FROM base
COPY --from=build /opt/rag-dialog /opt/rag-dialog
# A bot adds to the cache what it learns from lessons.
COPY --from=build --chown=rag-dialog:rag-dialog /var/cache/rag-dialog /var/cache/rag-dialog
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=10m CMD ["python", "-c", \
    "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
# As process 1, Python would ignore SIGTERM while it loads a bot or indexes.
ENTRYPOINT ["tini", "--", "rag-dialog"]
CMD ["serve", "--host", "0.0.0.0"]
