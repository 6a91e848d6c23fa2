<?php

declare(strict_types=1);

namespace App\Message;

use App\Order;

abstract class ShopMessage
{
    public function __construct(public Order $order)
    {
    }
}
