FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 \
    && rm -rf /var/lib/apt/lists/*
COPY requirements-server.txt /src/
RUN pip install --no-cache-dir --require-hashes -r /src/requirements-server.txt
# By name, so that tenders, dossiers and backups kept in the checkout stay out of the image.
COPY pyproject.toml README.md /src/
COPY scripts/build_hook.py /src/scripts/
COPY clustervet /src/clustervet
COPY ratings /src/ratings
COPY pricing /src/pricing
COPY procurement /src/procurement
COPY templates /src/templates
COPY fixtures /src/fixtures
RUN pip install --no-cache-dir --no-deps /src \
    && useradd --create-home clustervet \
    && install -d -o clustervet -m 700 /data

USER clustervet
WORKDIR /home/clustervet
ENV CLUSTERVET_HOME=/data CLUSTERVET_LOG_FORMAT=json
EXPOSE 8000
CMD ["gunicorn", "clustervet.wsgi", "--bind", "0.0.0.0:8000", "--workers", "2", "--threads", "8"]
