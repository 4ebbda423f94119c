# Serves the model.steelyard at the root of the clone. See docs/production.md.
FROM python:3.12-slim

RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -r /var/lib/apt/lists
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[serve]" \
    && rm -r /source \
    && useradd --create-home steelyard

USER steelyard
WORKDIR /home/steelyard
COPY --chown=steelyard model.steelyard scorer.steelyard

EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/v1/health')"]
ENTRYPOINT ["steelyard", "serve", "--host", "0.0.0.0", "--model", "scorer.steelyard"]
