# From the repository's root: docker build -f deploy/Dockerfile -t speechgrid .
FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /src/
COPY coordinator /src/coordinator
COPY shared /src/shared
COPY api /src/api
COPY worker /src/worker
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[s3]" \
    && useradd --create-home --uid 10001 speechgrid

USER 10001
WORKDIR /home/speechgrid
# Kernels are compiled for the processor that builds the image. On another kind, the first jobs compile anew.
ENV NUMBA_CACHE_DIR=/home/speechgrid/kernels
RUN python -m speechgrid_worker.warmup

# The broker's URL comes in SPEECHGRID_BROKER.
CMD ["worker"]
