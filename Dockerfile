# docker build --build-arg CUDA_VERSION=13.0.1 -t gpucmp .
ARG CUDA_VERSION=13.0.1

# The devel image, since kernels are compiled at run time, with its headers, nvcc and nvdisasm.
FROM nvidia/cuda:${CUDA_VERSION}-devel-ubuntu24.04 AS cuda

# Toolkits differ in where they keep CUPTI's headers.
FROM cuda AS headers
RUN mkdir /headers && for folder in /usr/local/cuda/extras/CUPTI/include /usr/local/cuda/include; do \
    if [ -d $folder ]; then cp -rL $folder/. /headers; fi; done

FROM mambaorg/micromamba:2 AS micromamba

# The system that the tests run on, with GCC and CMake from conda-forge.
FROM debian:12 AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY --from=micromamba /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY deploy/toolchain /tmp/
RUN /tmp/toolchain /opt/toolchain
COPY --from=headers /headers/ /usr/local/cuda/include/
COPY . /src
WORKDIR /src
ENV PATH=/opt/toolchain/path:$PATH
RUN ./dev package && mkdir /out && tar -C /out --strip-components=1 -xzf dist/gpucmp-*.tar.gz

FROM cuda
COPY --from=build /out/ /usr/local/
# NVIDIA's runtime brings the OpenCL driver into a container, but not the file that names it.
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
  && useradd --uid 7451 --user-group --create-home gpucmp \
  && install -d -o gpucmp -g gpucmp /run/gpucmp
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 7451:7451
WORKDIR /home/gpucmp
EXPOSE 7451 7452
HEALTHCHECK --timeout=30s --start-period=3m \
  CMD ["gpucmp", "status", "--on", "unix:/run/gpucmp/gpucmp.sock"]
# NVIDIA's entry point would print a banner into the output of gpucmp run --json.
ENTRYPOINT []
CMD ["gpucmpd", "--listen", "unix:/run/gpucmp/gpucmp.sock"]
