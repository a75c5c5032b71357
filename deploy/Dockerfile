# Build from the project's root: docker build -f deploy/Dockerfile -t streamterm .
FROM python:3.13-slim

COPY pyproject.toml README.md /source/
COPY streamterm /source/streamterm
RUN pip install --no-cache-dir /source \
    && rm -r /source \
    && useradd --uid 10001 --create-home streamterm

USER 10001
WORKDIR /home/streamterm
ENTRYPOINT ["streamterm"]
CMD ["--help"]
