<?php
// Answers with the request as PHP has parsed it.
header('content-type: application/json');
echo json_encode(['query' => $_GET, 'form' => $_POST]);
