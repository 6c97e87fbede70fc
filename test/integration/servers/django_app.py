"""A Django REST Framework API on a free loopback port, which it prints once it listens."""

from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.configure(
    ROOT_URLCONF=__name__,
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    # This one redirects a path that lacks its trailing slash.
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    REST_FRAMEWORK={"PAGE_SIZE": 10, "UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []},
)
application = get_wsgi_application()

# The framework reads its settings as it is imported.
from django.urls import path
from rest_framework import generics, pagination, serializers

orders = [{"id": number, "qty": 1} for number in range(1, 54)]
# Apart from the list, which tests walk.
created = []


class Order(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    qty = serializers.IntegerField(min_value=1)
    detail = serializers.CharField(max_length=3, required=False)
    details = serializers.CharField(max_length=3, required=False)

    def validate(self, order):
        if order["qty"] > 9:
            raise serializers.ValidationError("We have too few in stock.")
        return order

    def create(self, order):
        created.append(order)
        return order


class Orders(generics.ListCreateAPIView):
    queryset = orders
    serializer_class = Order

    def get_serializer(self, *args, **kwargs):
        kwargs.setdefault("many", isinstance(kwargs.get("data"), list))
        return super().get_serializer(*args, **kwargs)


urlpatterns = [
    path("orders/", Orders.as_view(pagination_class=pagination.PageNumberPagination)),
    path("slices/", Orders.as_view(pagination_class=pagination.LimitOffsetPagination)),
    path("created/", Orders.as_view(queryset=created)),
]


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


server = make_server("127.0.0.1", 0, application, handler_class=QuietHandler)
print(server.server_port, flush=True)
server.serve_forever()
