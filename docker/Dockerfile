# Build from the top of the checkout: docker build -f docker/Dockerfile .
FROM python:3.14-slim-trixie

COPY pyproject.toml README.md constraints.txt /src/
COPY pipeline /src/pipeline
COPY dags /src/dags
COPY config/airflow.cfg /src/config/
COPY config/airflow.cfg /etc/airflow/

# Compose runs the image as the study's owner, whose id is not known here, so any user may write
# in Airflow's home. Nothing that is kept is stored there.
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[celery]" \
    && rm -r /src \
    && useradd --uid 50000 --home-dir /airflow --no-create-home airflow \
    && install --directory --mode 1777 /airflow

ENV AIRFLOW_HOME=/airflow \
    AIRFLOW_CONFIG=/etc/airflow/airflow.cfg \
    TUTORLENS_STUDY=/study \
    HOME=/airflow \
    USER=airflow

USER 50000
WORKDIR /airflow
CMD ["airflow", "version"]
