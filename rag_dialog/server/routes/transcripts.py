from fastapi import APIRouter

from rag_dialog.server.service import Service


def make_router(service: Service) -> APIRouter:
    return APIRouter()
