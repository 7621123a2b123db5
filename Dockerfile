FROM python:3.13-slim AS build
COPY . /src
RUN python -m venv /opt/kernel-host \
 && /opt/kernel-host/bin/pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]'
RUN /opt/kernel-host/bin/hf download Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model_quantized.onnx \
    --local-dir /opt/kernel-host/model \
 && chmod -R a+rX /opt/kernel-host

FROM python:3.13-slim
COPY --from=build /opt/kernel-host /opt/kernel-host
ENV PATH=/opt/kernel-host/bin:$PATH \
    KERNEL_HOST_MODEL_DIR=/opt/kernel-host/model
RUN useradd --create-home --uid 1000 kernel
USER kernel
WORKDIR /home/kernel
# Builds the bundled packs' index now, so that a new container starts warm.
RUN kernel-host index --offline
EXPOSE 8765
ENTRYPOINT ["kernel-host"]
CMD ["chat"]
