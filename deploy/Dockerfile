# Build from the repository's root: docker build -f deploy/Dockerfile -t troth .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY . .
RUN uv export --frozen --no-default-groups --no-emit-workspace --extra server --extra postgres --extra mcp \
      -o /tmp/requirements.txt \
 && uv venv /opt/troth \
 && uv pip sync --python /opt/troth --compile-bytecode /tmp/requirements.txt \
 && uv pip install --python /opt/troth --compile-bytecode --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/troth /opt/troth
RUN useradd --create-home --uid 10001 troth && install -d -o troth -g troth -m 700 /data
ENV PATH=/opt/troth/bin:$PATH TROTH_URL=/data/memory.db
USER 10001
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
  CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8765/readyz')"]
ENTRYPOINT ["troth"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8765"]
