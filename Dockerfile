# docker build --tag onlstm-capsule [--build-arg MODEL=folder-in-this-checkout] .
FROM python:3.11-slim AS build
ARG MODEL=moderation
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY . .
RUN python -m venv /opt/full && /opt/full/bin/pip install --no-cache-dir torch==2.13.0 --index-url "$TORCH_INDEX" && /opt/full/bin/pip install --no-cache-dir .
RUN /opt/full/bin/onlstm-capsule export "$MODEL" --output /opt/model && chmod -R a+rX /opt/model
RUN python -m venv /opt/slim && /opt/slim/bin/pip install --no-cache-dir -r requirements-slim.txt && /opt/slim/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/slim /opt/slim
COPY --from=build /opt/model /opt/model
RUN install -d -o 10001 -g 10001 -m 700 /data
WORKDIR /data
VOLUME /data
USER 10001:10001
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["/opt/slim/bin/onlstm-capsule", "serve", "/opt/model", "--host", "0.0.0.0"]
